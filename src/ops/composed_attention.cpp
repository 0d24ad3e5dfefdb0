// Attention as two matrix products and a softmax. A large one is split into chunks of whole rows of
// scores, so no online softmax is needed. Backward recomputes each chunk's weights, and draws its
// dropout again.
#include "ops/composed_attention.hpp"

#include <bit>

#include "ops/positions.hpp"

namespace wick {
namespace {

/// A run of positions along one dimension.
struct Stretch {
  int64_t first;
  int64_t count;
};

/// Which weights dropout keeps, for scores of this shape whose first is number `first` of them all.
/// It is undefined without dropout.
Tensor kept_weights(const AttentionInputs& in, const kernel::Attention& how, const Shape& shape,
                    int64_t first = 0) {
  if (!how.dropout) return {};
  // A Philox block gives four draws, and the kernel starts at the beginning of one.
  const int64_t skipped = first % 4;
  kernel::Random draws = *how.dropout;
  draws.offset += static_cast<std::uint64_t>(first / 4);
  const Tensor kept = allocate({skipped + shape.numel()}, DType::Bool, in.q.device());
  launch(draws, {kept}, {in.draws_start});
  return view(narrow(kept, 0, skipped, shape.numel()), shape);
}

/// Attention that stores its whole matrix of scores.
class StoredAttention {
 public:
  StoredAttention(const AttentionInputs& in, const kernel::Attention& how, Tensor kept)
      : in_(in),
        how_(how),
        q_(grouped(widened(in.q) * how.scale)),
        k_(widened(in.k)),
        v_(widened(in.v)),
        kept_(std::move(kept)) {
    Tensor scores = view(matmul(q_, mT(k_)), in.scores());
    if (how.softcap != 0) {
      tanhs_ = tanh(scores / how.softcap);
      scores = tanhs_ * how.softcap;
    }
    Tensor mask = banded_mask();
    const bool all_see_keys =
        how.last_offset >= 0 && in.q.size(2) + how.first_offset <= in.k.size(2);
    if (!in.mask.defined() && all_see_keys) {
      weights_ = softmax(mask.defined() ? scores + mask : scores, -1);
      return;
    }
    if (!mask.defined()) mask = zeros_for({1}, q_);
    const Tensor fully_masked = all(mask == kHiddenScore, -1, true);
    weights_ = where(fully_masked, 0, softmax(scores + where(fully_masked, 0, mask), -1));
  }

  [[nodiscard]] Tensor result() const {
    const Shape shape{in_.q.size(0), in_.q.size(1), in_.q.size(2), in_.v.size(3)};
    return to(view(matmul(grouped(dropped(weights_)), v_), shape), in_.q.dtype());
  }

  /// The gradients of q, k, v and the broadcast mask.
  [[nodiscard]] Gradients gradients(const Tensor& grad) const {
    const Tensor dy = grouped(widened(grad));
    const Tensor dweights = dropped(view(matmul(dy, mT(v_)), in_.scores()));
    const Tensor dcapped = weights_ * (dweights - sum(dweights * weights_, -1, true));
    const Tensor dscores = grouped(tanhs_.defined() ? dcapped * (1 - tanhs_ * tanhs_) : dcapped);
    return {view(matmul(dscores, k_), in_.q.shape()) * how_.scale, matmul(mT(dscores), q_),
            matmul(mT(grouped(dropped(weights_))), dy), dcapped};
  }

 private:
  /// The mask, which also hides the keys outside the causal mask and the window. It is undefined if
  /// nothing is hidden or added.
  [[nodiscard]] Tensor banded_mask() const {
    const int64_t queries = in_.q.size(2);
    const int64_t keys = in_.k.size(2);
    const bool hides_earlier = queries - 1 + how_.first_offset > 0;
    if (!hides_earlier && how_.last_offset + 1 >= keys) return in_.mask;
    const Tensor key = positions_below(keys, q_);
    const Tensor query = unsqueeze(positions_below(queries, q_), 1);
    Tensor sees = key <= query + how_.last_offset;
    if (hides_earlier) sees = logical_and(sees, key >= query + how_.first_offset);
    return where(sees, in_.mask.defined() ? in_.mask : zeros_for({}, q_), kHiddenScore);
  }

  /// For GQA, folds the query heads that share a KV head into one head with more rows.
  [[nodiscard]] Tensor grouped(const Tensor& x) const {
    const int64_t heads = in_.k.size(1);
    return reshape(
        x, {x.size(0), heads, x.size(1) / std::max<int64_t>(heads, 1) * x.size(2), x.size(3)});
  }

  [[nodiscard]] Tensor dropped(const Tensor& x) const {
    return how_.dropout ? x * kept_ * how_.dropout->second : x;
  }

  AttentionInputs in_;
  kernel::Attention how_;
  Tensor q_;
  Tensor k_;
  Tensor v_;
  /// With a soft cap, the capped scores over the cap.
  Tensor tanhs_;
  Tensor weights_;
  Tensor kept_;
};

/// A part of an attention that is an attention itself. With all their keys, its rows are contiguous
/// among all the scores, so dropout's draws for them are one run of the generator's.
class AttentionChunk {
 public:
  AttentionChunk(const AttentionInputs& whole, const kernel::Attention& how, Stretch batch,
                 Stretch heads, Stretch queries)
      : whole_(whole), how_(how), batch_(batch), heads_(heads), queries_(queries) {
    const int64_t group = whole.q.size(1) / whole.k.size(1);
    key_heads_ = {heads.first / group, ceil_div(heads.count, group)};
    // The keys that a causal mask or a window hides from all these queries are left out. A count
    // that is a power of two lets the chunks share the allocator's blocks and cuBLASLt's plans.
    const int64_t keys = whole.k.size(2);
    const int64_t first = std::clamp<int64_t>(queries.first + how.first_offset, 0, keys - 1);
    const int64_t end =
        std::clamp(queries.first + queries.count + how.last_offset, first + 1, keys);
    const auto rounded =
        static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(end - first)));
    const int64_t count = std::min(rounded, keys);
    keys_ = {std::min(first, keys - count), count};
    how_.first_offset += queries.first - keys_.first;
    how_.last_offset += queries.first - keys_.first;
  }

  /// These give the chunk's part of a tensor that is shaped like q, like k, or like the mask.
  [[nodiscard]] Tensor of_queries(const Tensor& x) const {
    return part_of(x, {batch_, heads_, queries_});
  }
  [[nodiscard]] Tensor of_keys(const Tensor& x) const {
    return part_of(x, {batch_, key_heads_, keys_});
  }
  [[nodiscard]] Tensor of_scores(const Tensor& x) const {
    return x.defined() ? part_of(raised_to_rank(x, 4), {batch_, heads_, queries_, keys_}) : x;
  }

  [[nodiscard]] StoredAttention attend() const {
    const Shape all = whole_.scores();
    const int64_t row = (batch_.first * all[1] + heads_.first) * all[2] + queries_.first;
    const Tensor kept = kept_weights(
        whole_, how_, {batch_.count, heads_.count, queries_.count, all[3]}, row * all[3]);
    return {{of_queries(whole_.q), of_keys(whole_.k), of_keys(whole_.v), of_scores(whole_.mask)},
            how_,
            kept.defined() ? narrow(kept, 3, keys_.first, keys_.count) : kept};
  }

 private:
  /// Narrows the leading dimensions, except those that broadcast.
  static Tensor part_of(Tensor x, std::initializer_list<Stretch> stretches) {
    int64_t dim = 0;
    for (const Stretch& stretch : stretches) {
      if (x.size(dim) > stretch.count) x = narrow(x, dim, stretch.first, stretch.count);
      ++dim;
    }
    return x;
  }

  const AttentionInputs& whole_;
  kernel::Attention how_;
  Stretch batch_;
  Stretch heads_;
  Stretch queries_;
  Stretch key_heads_{};
  Stretch keys_{};
};

/// Splits `size` positions into even stretches of at most `most`, or of one if that is 0.
std::vector<Stretch> even_stretches(int64_t size, int64_t most) {
  const int64_t step = ceil_div(size, ceil_div(size, std::max<int64_t>(most, 1)));
  std::vector<Stretch> stretches;
  for (int64_t first = 0; first < size; first += step)
    stretches.push_back({first, std::min(step, size - first)});
  return stretches;
}

/// The heads of each chunk: whole groups that share a KV head, or else a part of one group.
std::vector<Stretch> head_stretches(int64_t heads, int64_t group, int64_t most) {
  std::vector<Stretch> stretches;
  for (const Stretch& groups : even_stretches(heads / group, most / group)) {
    for (const Stretch& part : even_stretches(groups.count * group, most))
      stretches.push_back({groups.first * group + part.first, part.count});
  }
  return stretches;
}

/// A chunk is several examples, or several heads of one example, or several queries of one head.
void for_each_attention_chunk(const AttentionInputs& in, const kernel::Attention& how,
                              const std::function<void(const AttentionChunk&)>& visit) {
  const Shape all = in.scores();
  const int64_t rows = attention_chunk_scores() / all[3];
  const int64_t group = all[1] / in.k.size(1);
  for (const Stretch& batch : even_stretches(all[0], rows / all[2] / all[1])) {
    for (const Stretch& heads : head_stretches(all[1], group, rows / all[2])) {
      for (const Stretch& queries : even_stretches(all[2], rows))
        visit({in, how, batch, heads, queries});
    }
  }
}

/// The gradients of q, k, v and, if it needs one, the mask.
Gradients gradients_by_chunk(const AttentionInputs& in, const kernel::Attention& how,
                             const Tensor& grad, bool for_mask) {
  const auto new_total = [](const Tensor& x) {
    return zeros(x.shape(), {accumulator_dtype(x.dtype()), x.device()});
  };
  Gradients totals{new_total(in.q), new_total(in.k), new_total(in.v),
                   for_mask ? new_total(in.mask) : Tensor()};
  for_each_attention_chunk(in, how, [&](const AttentionChunk& chunk) {
    const Gradients parts = chunk.attend().gradients(chunk.of_queries(grad));
    copy_(chunk.of_queries(totals[0]), parts[0]);
    add_(chunk.of_keys(totals[1]), parts[1]);
    add_(chunk.of_keys(totals[2]), parts[2]);
    if (!for_mask) return;
    const Tensor total = chunk.of_scores(totals[3]);
    add_(total, sum_to_size(parts[3], total.shape()));
  });
  return totals;
}

StoredAttention attend_at_once(const AttentionInputs& in, const kernel::Attention& how) {
  return {in, how, kept_weights(in, how, in.scores())};
}

}  // namespace

std::atomic<int64_t>& attention_chunk_scores() {
  // This is 64 MB of float32. A GPU then takes longer to run each kernel than to launch it.
  static constinit std::atomic<int64_t> scores = int64_t{1} << 24;
  return scores;
}

Tensor composed_attention(const AttentionInputs& in, const kernel::Attention& how) {
  const Shape scores = in.scores();
  if (scores.numel() <= attention_chunk_scores()) return attend_at_once(in, how).result();
  Tensor y = allocate({scores[0], scores[1], scores[2], in.v.size(3)}, in.q.dtype(), in.q.device());
  {
    const NoGrad unrecorded;
    for_each_attention_chunk(in, how, [&](const AttentionChunk& chunk) {
      copy_(chunk.of_queries(y), chunk.attend().result());
    });
  }
  record(y, {in.q, in.k, in.v, in.mask}, save(in.q, in.k, in.v, in.mask, in.draws_start),
         [how](const Tensor& grad, const Needs& needs, const Tensor& q, const Tensor& k,
               const Tensor& v, const Tensor& mask, const Tensor& draws_start) {
           const AttentionInputs in{q, k, v, mask, draws_start};
           return is_recorded({grad, q, k, v, mask}) ? attend_at_once(in, how).gradients(grad)
                                                     : gradients_by_chunk(in, how, grad, needs[3]);
         });
  return y;
}

Gradients composed_attention_gradients(const AttentionInputs& in, const kernel::Attention& how,
                                       const Tensor& grad) {
  const Gradients all = attend_at_once(in, how).gradients(grad);
  return {all[0], all[1], all[2]};
}

}  // namespace wick
