// Flash attention, forward and backward: softmax(Q Kᵀ * scale + mask) V, computed in tiles so that
// the full matrix of scores is never stored. It supports causal masks, dropout and grouped-query
// attention (GQA).
//
// Forward packs a block of keys and values once, and multiplies strips of queries by it. An online
// softmax keeps each query's running maximum and sum, and rescales its output when the maximum
// grows. Backward recomputes the attention weights from those two numbers. The products run on
// the GEMM micro-kernel. The order of additions depends only on the shapes, never on the threads.
//
// The operands are [batch, heads, tokens, width], in this order:
//
//   forward:   y, statistics? <- q, k, v, mask?
//   backward:  dq, dk, dv     <- q, k, v, mask?, y, statistics, dy
//
// `statistics` has two numbers for each query: its largest score, and one over its sum of
// exponentials.
#include <limits>

#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/gemm/block_product.hpp"
#include "cpu/gemm/block_sizes.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {
namespace {

/// Positions in the lists of operands above.
enum AttentionInput : std::uint8_t { InQ, InK, InV, InMask, InY, InStatistics, InDy };
enum AttentionOutput : std::uint8_t { OutY, OutStatistics };
enum AttentionGradient : std::uint8_t { OutDq, OutDk, OutDv };

/// The keys in one block. A forward strip's float32 scores then take 26 KB, and stay in the cache.
constexpr int64_t kKeyBlock = 256;
/// The row stride of the scores. A power of two would map a column of them to a few cache sets.
constexpr int64_t kScoreStride = kKeyBlock + 16;
/// The queries in one strip. Short strips waste little work above a causal diagonal. Backward's are
/// longer because the products that give dK and dV sum over a strip's queries, and the micro-kernel
/// is faster on long sums.
constexpr int64_t kForwardStrip = 4 * kMR;
constexpr int64_t kBackwardStrip = 8 * kMR;
/// The most queries in one forward task. They share the cost of packing each block of keys.
constexpr int64_t kQueryBlock = 8 * kForwardStrip;

/// One head's rows of a tensor. `data` is null for an operand that was left out.
template <class T>
struct Rows {
  Rows(const View& view, int64_t batch, int64_t head) {
    if (!view.present) return;
    data = view.as<T>() + batch * view.strides[0] + head * view.strides[1];
    stride = view.strides[2];
  }
  Rows(T* data, int64_t stride) : data(data), stride(stride) {}

  [[nodiscard]] T* operator[](int64_t row) const { return data + row * stride; }
  [[nodiscard]] Rows from(int64_t row) const { return {data + row * stride, stride}; }
  [[nodiscard]] Matrix<T> plain() const { return {data, stride, 1}; }
  [[nodiscard]] Matrix<T> transposed() const { return {data, 1, stride}; }

  T* data = nullptr;
  int64_t stride = 0;
};

/// The sizes of a product: [rows, depth] times [depth, columns].
struct Extents {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

enum class Store : std::uint8_t { Overwrite, Add };

/// Computes c = a * b, or c += a * b. There are at most `kKeyBlock` rows.
template <class T>
void multiply(const Rows<T>& c, const Matrix<T>& a, const Panels<T>& b, Extents size, Store store) {
  std::array<const T*, kKeyBlock> a_rows;
  std::array<T*, kKeyBlock> c_rows;
  for (int64_t i = 0; i < size.rows; ++i) {
    a_rows[i] = a.at(i, 0).data;
    c_rows[i] = c[i];
  }
  const Segment segment{.offset = 0, .length = size.depth};
  BlockProduct<T>{.a = {.rows = std::span(a_rows).first(size.rows),
                        .segments = {&segment, 1},
                        .step = a.column_stride},
                  .b = b,
                  .c = {.rows = c_rows.data(), .columns = size.columns},
                  .accumulate = store == Store::Add}
      .run();
}

/// A reusable buffer into which a matrix is packed as panels.
template <class T>
class Packer {
 public:
  Packer(int64_t rows, int64_t columns) : memory_(Panels<T>::packed_size(rows, columns)) {}

  Panels<T> operator()(const Matrix<T>& matrix, int64_t rows, int64_t columns) const {
    const auto panels = Panels<T>::packed(memory_.data(), rows, columns);
    panels.pack(matrix, rows, columns);
    return panels;
  }

 private:
  Buffer<T> memory_;
};

/// A buffer for one strip's scores. It starts as zeros because the softmax reads whole vectors,
/// past the last visible key.
template <class T>
class ScoreBuffer {
 public:
  explicit ScoreBuffer(int64_t rows) : memory_(rows * kScoreStride) {
    std::fill_n(memory_.data(), rows * kScoreStride, T(0));
  }
  [[nodiscard]] Rows<T> rows() const { return {memory_.data(), kScoreStride}; }

 private:
  Buffer<T> memory_;
};

struct Problem {
  Problem(const kernel::Attention& attention, const Operands& operands)
      : settings(attention),
        operands(operands),
        heads(operands.in(InQ).sizes[1]),
        group(heads / operands.in(InK).sizes[1]),
        queries(operands.in(InQ).sizes[2]),
        keys(operands.in(InK).sizes[2]),
        width(operands.in(InQ).sizes[3]),
        value_width(operands.in(InV).sizes[3]) {}

  /// How many keys of the block that starts at `key` the causal mask lets a query see. Without
  /// a causal mask, `causal_offset` is the number of keys, so every key is visible.
  [[nodiscard]] int64_t visible_keys(int64_t query, int64_t key) const {
    return std::clamp<int64_t>(query + settings.causal_offset + 1 - key, 0,
                               std::min(kKeyBlock, keys - key));
  }

  const kernel::Attention& settings;
  const Operands& operands;
  int64_t heads;
  /// The query heads that share each key head. It is above 1 with GQA.
  int64_t group;
  int64_t queries;
  int64_t keys;
  int64_t width;
  int64_t value_width;
};

/// The inputs of one head of queries.
template <class T>
struct Head {
  Head(const Problem& p, int64_t batch, int64_t head)
      : q(p.operands.in(InQ), batch, head),
        k(p.operands.in(InK), batch, head / p.group),
        v(p.operands.in(InV), batch, head / p.group),
        mask(p.operands.in(InMask), batch, head),
        first_weight((batch * p.heads + head) * p.queries * p.keys),
        problem(p) {}

  [[nodiscard]] Scores<T> scores(T* products, int64_t query, int64_t key) const {
    return {.products = products,
            .mask = mask.data != nullptr ? mask[query] + key : nullptr,
            .count = problem.visible_keys(query, key),
            .scale = static_cast<T>(problem.settings.scale)};
  }

  /// Room for the Philox words of a block of keys, which need not start at a counter's first word.
  using Words = std::array<std::uint32_t, kKeyBlock + kRandomWords>;

  /// Draws dropout's words for one query and the keys from `key` on, and returns the first. It is
  /// null without dropout.
  const std::uint32_t* draw_dropout(Words& words, int64_t query, int64_t key) const {
    const std::optional<kernel::Random>& dropout = problem.settings.dropout;
    if (!dropout) return nullptr;
    const int64_t first = first_weight + query * problem.keys + key;
    target().philox(words.data(),
                    round_up(first % 4 + problem.visible_keys(query, key), kRandomWords),
                    dropout->seed, dropout->offset + first / 4);
    return words.data() + first % 4;
  }

  void apply_dropout(T* row, int64_t count, const std::uint32_t* words) const {
    if (words == nullptr) return;
    const kernel::Random& dropout = *problem.settings.dropout;
    routines<T>().drop_out(row, words, count, static_cast<float>(dropout.first.real()),
                           static_cast<T>(dropout.second.real()));
  }

  Rows<T> q;
  Rows<T> k;
  Rows<T> v;
  Rows<T> mask;
  /// The number of the head's first attention weight, among those of the whole batch.
  int64_t first_weight;
  const Problem& problem;
};

/// One thread's buffers for the forward pass.
template <class T>
class Forward {
 public:
  explicit Forward(const Problem& p)
      : p_(p),
        pack_keys_(p.width, kKeyBlock),
        pack_values_(kKeyBlock, p.value_width),
        scores_(std::min(kForwardStrip, p.queries)) {}

  /// Computes the outputs of `count` queries of one head, from `first` on.
  void run(int64_t batch, int64_t head_number, int64_t first, int64_t count) {
    const Head<T> head(p_, batch, head_number);
    const Rows<T> y(p_.operands.out(OutY), batch, head_number);
    for (int64_t i = 0; i < count; ++i) {
      softmaxes_[i] = {.largest = std::numeric_limits<T>::lowest(), .sum = 0};
      std::fill_n(y[first + i], p_.value_width, T(0));
    }
    for (int64_t key = 0; key < p_.keys && p_.visible_keys(first + count - 1, key) > 0;
         key += kKeyBlock) {
      attend_to_block(head, y, first, count, key);
    }
    const Rows<T> statistics(p_.operands.out(OutStatistics), batch, head_number);
    for (int64_t i = 0; i < count; ++i) {
      // A query whose keys are all masked has a sum of 0, and its output is 0.
      const T inverse_sum = softmaxes_[i].sum == 0 ? T(0) : 1 / softmaxes_[i].sum;
      routines<T>().shift_and_scale(y[first + i], p_.value_width, /*shift=*/0, inverse_sum);
      if (statistics.data == nullptr) continue;
      statistics[first + i][0] = softmaxes_[i].largest;
      statistics[first + i][1] = inverse_sum;
    }
  }

 private:
  /// Adds the block of keys at `key` to the queries' outputs, which are not yet divided by their
  /// sums.
  void attend_to_block(const Head<T>& head, const Rows<T>& y, int64_t first, int64_t count,
                       int64_t key) {
    const Routines<T>& simd = routines<T>();
    const int64_t keys = p_.visible_keys(first + count - 1, key);
    // Packing the keys pays only if many queries reuse the pack. With few queries, as in decoding,
    // each takes its dot products with the unpacked keys instead.
    const bool decoding = p_.queries <= kMaxGemvRows;
    const Panels<T> k =
        decoding ? Panels<T>{} : pack_keys_(head.k.from(key).transposed(), p_.width, keys);
    const Panels<T> v = decoding && p_.value_width % simd.lanes == 0
                            ? Panels<T>::in_place(head.v.from(key).plain())
                            : pack_values_(head.v.from(key).plain(), keys, p_.value_width);
    const Rows<T> scores = scores_.rows();
    for (int64_t top = first; top < first + count; top += kForwardStrip) {
      const int64_t rows = std::min(kForwardStrip, first + count - top);
      const int64_t columns = p_.visible_keys(top + rows - 1, key);
      if (columns == 0) continue;
      if (!decoding)
        multiply(scores, head.q.from(top).plain(), k, {rows, columns, p_.width}, Store::Overwrite);
      for (int64_t i = 0; i < rows; ++i) {
        const int64_t query = top + i;
        if (decoding) {
          // gemv[0] is the routine for a single row, so it needs no stride between rows of scores.
          simd.gemv[0](scores[i], /*c_stride=*/0, head.q[query], head.k[key], head.k.stride,
                       columns, p_.width);
        }
        const T rescale =
            simd.online_softmax_step(head.scores(scores[i], query, key), softmaxes_[query - first]);
        if (rescale != 1) simd.shift_and_scale(y[query], p_.value_width, /*shift=*/0, rescale);
        std::fill(scores[i] + p_.visible_keys(query, key), scores[i] + columns, T(0));
        typename Head<T>::Words words;
        head.apply_dropout(scores[i], p_.visible_keys(query, key),
                           head.draw_dropout(words, query, key));
      }
      multiply(y.from(top), scores.plain(), v, {rows, p_.value_width, columns}, Store::Add);
    }
  }

  const Problem& p_;
  Packer<T> pack_keys_;
  Packer<T> pack_values_;
  ScoreBuffer<T> scores_;
  std::array<OnlineSoftmax<T>, kQueryBlock> softmaxes_{};
};

/// One thread's buffers for the backward pass.
///
/// A task is normally one key head with all its queries, so no two threads add to one gradient. If
/// there are too few heads for the threads, a task computes either dK and dV for one block of keys,
/// or dQ for one strip of queries. Each gradient gets the same terms in the same order either way.
template <class T>
class Backward {
 public:
  explicit Backward(const Problem& p)
      : p_(p),
        pack_keys_transposed_(p.width, kKeyBlock),
        pack_values_transposed_(p.value_width, kKeyBlock),
        pack_keys_(kKeyBlock, p.width),
        pack_strip_(kBackwardStrip, std::max(p.width, p.value_width)),
        weights_(kBackwardStrip),
        grads_(kBackwardStrip) {}

  /// `queries` and `keys` are half-open ranges. `for_queries` asks for dQ, and `for_keys` for dK
  /// and dV.
  struct Task {
    int64_t batch;
    int64_t key_head;
    std::array<int64_t, 2> queries;
    std::array<int64_t, 2> keys;
    bool for_queries = true;
    bool for_keys = true;
  };

  static int64_t strip_of(const Problem& p) {
    return even_block_size(p.queries, kBackwardStrip, /*unit=*/kMR);
  }

  void run(const Task& task) {
    const int64_t first_head = task.key_head * p_.group;
    for (int64_t head = first_head; task.for_queries && head < first_head + p_.group; ++head)
      clear(OutDq, task.batch, head, task.queries);
    if (task.for_keys) {
      clear(OutDk, task.batch, task.key_head, task.keys);
      clear(OutDv, task.batch, task.key_head, task.keys);
    }
    const Head<T> shared(p_, task.batch, first_head);
    const int64_t strip = strip_of(p_);
    for (int64_t key = task.keys[0]; key < task.keys[1]; key += kKeyBlock) {
      const int64_t keys = p_.visible_keys(task.queries[1] - 1, key);
      if (keys == 0) break;
      const Block block{
          .key = key,
          .keys_transposed = pack_keys_transposed_(shared.k.from(key).transposed(), p_.width, keys),
          .values_transposed =
              pack_values_transposed_(shared.v.from(key).transposed(), p_.value_width, keys),
          .keys = pack_keys_(shared.k.from(key).plain(), keys, p_.width)};
      for (int64_t head = first_head; head < first_head + p_.group; ++head) {
        for (int64_t top = task.queries[0]; top < task.queries[1]; top += strip)
          backpropagate_strip(task, block, head, top, std::min(strip, p_.queries - top));
      }
    }
  }

 private:
  struct Block {
    int64_t key;
    Panels<T> keys_transposed;
    Panels<T> values_transposed;
    Panels<T> keys;
  };

  void clear(AttentionGradient output, int64_t batch, int64_t head,
             std::array<int64_t, 2> range) const {
    const View& view = p_.operands.out(output);
    const Rows<T> rows(view, batch, head);
    for (int64_t i = range[0]; i < range[1]; ++i) std::fill_n(rows[i], view.sizes[3], T(0));
  }

  /// With P the attention weights and dS the scores' gradient, this recomputes P, finds dP = dY Vᵀ
  /// and dS, and then adds dS K to dQ, dSᵀ Q to dK, and Pᵀ dY to dV. As in the flash attention
  /// paper, dS = P ∘ (dP - D), where D = rowsum(dY ∘ Y) equals the sum of P ∘ dP over all keys.
  void backpropagate_strip(const Task& task, const Block& block, int64_t head_number, int64_t top,
                           int64_t rows) {
    const int64_t batch = task.batch;
    const int64_t key = block.key;
    const int64_t columns = p_.visible_keys(top + rows - 1, key);
    if (columns == 0) return;
    const Operands& operands = p_.operands;
    const Head<T> head(p_, batch, head_number);
    const Rows<T> y(operands.in(InY), batch, head_number);
    const Rows<T> statistics(operands.in(InStatistics), batch, head_number);
    const Rows<T> dy(operands.in(InDy), batch, head_number);
    const Rows<T> weights = weights_.rows();
    const Rows<T> grads = grads_.rows();

    multiply(weights, head.q.from(top).plain(), block.keys_transposed, {rows, columns, p_.width},
             Store::Overwrite);
    multiply(grads, dy.from(top).plain(), block.values_transposed, {rows, columns, p_.value_width},
             Store::Overwrite);
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t query = top + i;
      typename Head<T>::Words words;
      const std::uint32_t* drawn = head.draw_dropout(words, query, key);
      head.apply_dropout(grads[i], p_.visible_keys(query, key), drawn);
      const T largest = statistics[query][0];
      const T inverse_sum = statistics[query][1];
      const T d = routines<T>().dot(dy[query], y[query], p_.value_width);
      routines<T>().scores_grad(head.scores(weights[i], query, key), grads[i], largest, inverse_sum,
                                d);
      head.apply_dropout(weights[i], p_.visible_keys(query, key), drawn);
      for (T* row : {weights[i], grads[i]})
        std::fill(row + p_.visible_keys(query, key), row + columns, T(0));
    }
    const Rows<T> dq(operands.out(OutDq), batch, head_number);
    const Rows<T> dk(operands.out(OutDk), batch, head_number / p_.group);
    const Rows<T> dv(operands.out(OutDv), batch, head_number / p_.group);
    if (task.for_queries)
      multiply(dq.from(top), grads.plain(), block.keys, {rows, p_.width, columns}, Store::Add);
    if (!task.for_keys) return;
    multiply(dk.from(key), grads.transposed(),
             pack_strip_(head.q.from(top).plain(), rows, p_.width), {columns, p_.width, rows},
             Store::Add);
    multiply(dv.from(key), weights.transposed(),
             pack_strip_(dy.from(top).plain(), rows, p_.value_width),
             {columns, p_.value_width, rows}, Store::Add);
  }

  const Problem& p_;
  Packer<T> pack_keys_transposed_;
  Packer<T> pack_values_transposed_;
  Packer<T> pack_keys_;
  Packer<T> pack_strip_;
  ScoreBuffer<T> weights_;
  ScoreBuffer<T> grads_;
};

template <class T>
void attend_backward(const Problem& p) {
  const int64_t key_heads = p.heads / p.group;
  const int64_t key_heads_in_batch = p.operands.in(InQ).sizes[0] * key_heads;
  const int64_t strip = Backward<T>::strip_of(p);
  const int64_t blocks = ceil_div(p.keys, kKeyBlock);
  // A whole head takes five matrix products: P, dP, dQ, dK and dV. If it is split, both kinds of
  // task compute P and dP, which makes seven. So splitting pays only when half of the threads or
  // more would be idle. The first `blocks` pieces then give dK and dV, and the others dQ.
  const bool splits = available_threads() >= 2 * key_heads_in_batch && blocks > 1;
  const int64_t pieces = splits ? blocks + ceil_div(p.queries, strip) : 1;
  const int64_t work = p.group * p.queries * p.keys * (p.width + p.value_width) / pieces;
  const int64_t tasks = key_heads_in_batch * pieces;
  parallel_for(tasks, grain_for_products(work), [&](int64_t begin, int64_t end) {
    Backward<T> pass(p);
    for (int64_t number = begin; number < end; ++number) {
      const int64_t head = number % key_heads_in_batch;
      const int64_t piece = number / key_heads_in_batch;
      typename Backward<T>::Task task{.batch = head / key_heads,
                                      .key_head = head % key_heads,
                                      .queries = {0, p.queries},
                                      .keys = {0, p.keys}};
      if (splits && piece < blocks) {
        task.keys = {piece * kKeyBlock, std::min(p.keys, (piece + 1) * kKeyBlock)};
        task.for_queries = false;
      } else if (splits) {
        task.queries = {(piece - blocks) * strip,
                        std::min(p.queries, (piece - blocks + 1) * strip)};
        task.for_keys = false;
      }
      pass.run(task);
    }
  });
}

template <class T>
void attend_forward(const Problem& p) {
  const int64_t batches = p.operands.in(InQ).sizes[0];
  const int64_t query_work = p.keys * (p.width + p.value_width);
  // If there are fewer heads than threads, the threads that share a head divide its queries.
  const int64_t queries_per_thread =
      ceil_div(p.queries, ceil_div(available_threads(), batches * p.heads));
  const int64_t queries_per_task =
      even_block_size(p.queries, std::min(kQueryBlock, queries_per_thread), /*unit=*/kForwardStrip);
  const int64_t tasks_per_head = ceil_div(p.queries, queries_per_task);
  parallel_for(batches * p.heads * tasks_per_head,
               grain_for_products(queries_per_task * query_work), [&](int64_t begin, int64_t end) {
                 Forward<T> pass(p);
                 for (int64_t task = begin; task < end; ++task) {
                   const int64_t head = task / tasks_per_head;
                   const int64_t first = task % tasks_per_head * queries_per_task;
                   pass.run(head / p.heads, head % p.heads, first,
                            std::min(queries_per_task, p.queries - first));
                 }
               });
}

}  // namespace

void run(const kernel::Attention& attention, const Operands& operands) {
  visit_float(operands.out().dtype, [&]<class T>(T) {
    const Problem problem(attention, operands);
    attention.backward ? attend_backward<T>(problem) : attend_forward<T>(problem);
  });
}

}  // namespace wick::cpu
