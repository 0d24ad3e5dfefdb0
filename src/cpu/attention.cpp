// Flash attention, forward and backward: softmax(Q Kᵀ * scale + mask) V, computed in tiles so that
// the full matrix of scores is never stored. It supports causal masks, dropout and grouped-query
// attention (GQA).
//
// Forward packs a block of keys and values once, and multiplies strips of queries by it. An online
// softmax keeps each query's running maximum and sum, and rescales its output when the maximum
// grows. Backward recomputes the attention weights from those two numbers. The products run on
// the GEMM micro-kernel. The order of additions depends only on the shapes, never on the threads.
#include <limits>

#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/gemm/block_product.hpp"
#include "cpu/gemm/block_sizes.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {
namespace {

/// The keys in one block. A forward strip's float32 scores then take 26 KB, and stay in the cache.
constexpr int64_t kKeyBlock = 256;
/// The row stride of the scores. A power of two would map a column of them to a few cache sets.
constexpr int64_t kScoreStride = kKeyBlock + 16;
/// The queries in one strip. Short strips waste little work above a causal diagonal. Backward's are
/// longer because their length is the K of the products that give dK and dV.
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

struct Extents {
  int64_t rows;
  int64_t columns;
  int64_t depth;
};

/// Computes c = a * b, or c += a * b with `accumulate`. There are at most `kKeyBlock` rows.
template <class T>
void multiply(const Rows<T>& c, const Matrix<T>& a, const Panels<T>& b, Extents size,
              bool accumulate) {
  std::array<const T*, kKeyBlock> a_rows;
  std::array<T*, kKeyBlock> c_rows;
  for (int64_t i = 0; i < size.rows; ++i) {
    a_rows[i] = a.at(i, 0).data;
    c_rows[i] = c[i];
  }
  const Segment segment{0, size.depth};
  BlockProduct<T>{.a = {.rows = std::span(a_rows).first(size.rows),
                        .segments = {&segment, 1},
                        .step = a.column_stride},
                  .b = b,
                  .c = {.rows = c_rows.data(), .columns = size.columns},
                  .accumulate = accumulate}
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
        heads(operands.in(0).sizes[1]),
        group(heads / operands.in(1).sizes[1]),
        queries(operands.in(0).sizes[2]),
        keys(operands.in(1).sizes[2]),
        width(operands.in(0).sizes[3]),
        value_width(operands.in(2).sizes[3]) {}

  /// How many keys of the block that starts at `key` the causal mask lets a query see.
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
      : q(p.operands.in(0), batch, head),
        k(p.operands.in(1), batch, head / p.group),
        v(p.operands.in(2), batch, head / p.group),
        mask(p.operands.in(3), batch, head),
        kept(p.operands.in(4), batch, head),
        problem(p) {}

  [[nodiscard]] Scores<T> scores(T* products, int64_t query, int64_t key) const {
    return {products, mask.data != nullptr ? mask[query] + key : nullptr,
            problem.visible_keys(query, key), static_cast<T>(problem.settings.scale)};
  }

  void apply_dropout(T* row, int64_t query, int64_t key) const {
    if (kept.data == nullptr) return;
    const std::array factors{T(0), static_cast<T>(problem.settings.kept_scale)};
    const std::uint8_t* keeps = kept[query] + key;
    for (int64_t i = problem.visible_keys(query, key) - 1; i >= 0; --i) row[i] *= factors[keeps[i]];
  }

  Rows<T> q;
  Rows<T> k;
  Rows<T> v;
  Rows<T> mask;
  Rows<std::uint8_t> kept;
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
    const Rows<T> y(p_.operands.out(), batch, head_number);
    for (int64_t i = 0; i < count; ++i) {
      softmaxes_[i] = {std::numeric_limits<T>::lowest(), 0};
      std::fill_n(y[first + i], p_.value_width, T(0));
    }
    for (int64_t key = 0; key < p_.keys && p_.visible_keys(first + count - 1, key) > 0;
         key += kKeyBlock) {
      attend_to_block(head, y, first, count, key);
    }
    const Rows<T> statistics(p_.operands.out(1), batch, head_number);
    for (int64_t i = 0; i < count; ++i) {
      const T inverse = softmaxes_[i].sum == 0 ? T(0) : 1 / softmaxes_[i].sum;
      routines<T>().shift_and_scale(y[first + i], p_.value_width, 0, inverse);
      if (statistics.data == nullptr) continue;
      statistics[first + i][0] = softmaxes_[i].largest;
      statistics[first + i][1] = inverse;
    }
  }

 private:
  /// Adds the block of keys at `key` to the queries' outputs, which are not yet divided by their
  /// sums.
  void attend_to_block(const Head<T>& head, const Rows<T>& y, int64_t first, int64_t count,
                       int64_t key) {
    const Routines<T>& simd = routines<T>();
    const int64_t keys = p_.visible_keys(first + count - 1, key);
    // A few queries would read packed keys only once, so they take dot products with the keys in
    // place.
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
        multiply(scores, head.q.from(top).plain(), k, {rows, columns, p_.width}, false);
      for (int64_t i = 0; i < rows; ++i) {
        const int64_t query = top + i;
        if (decoding)
          simd.gemv[0](scores[i], 0, head.q[query], head.k[key], head.k.stride, columns, p_.width);
        const T rescale =
            simd.online_softmax_step(head.scores(scores[i], query, key), softmaxes_[query - first]);
        if (rescale != 1) simd.shift_and_scale(y[query], p_.value_width, 0, rescale);
        std::fill(scores[i] + p_.visible_keys(query, key), scores[i] + columns, T(0));
        head.apply_dropout(scores[i], query, key);
      }
      multiply(y.from(top), scores.plain(), v, {rows, p_.value_width, columns}, true);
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
    return even_block_size(p.queries, kBackwardStrip, kMR);
  }

  void run(const Task& task) {
    const int64_t first_head = task.key_head * p_.group;
    for (int64_t head = first_head; task.for_queries && head < first_head + p_.group; ++head)
      clear(0, task.batch, head, task.queries);
    for (int output = 1; task.for_keys && output < 3; ++output)
      clear(output, task.batch, task.key_head, task.keys);
    const Head<T> shared(p_, task.batch, first_head);
    const int64_t strip = strip_of(p_);
    for (int64_t key = task.keys[0]; key < task.keys[1]; key += kKeyBlock) {
      const int64_t keys = p_.visible_keys(task.queries[1] - 1, key);
      if (keys == 0) break;
      const Block block{
          key, pack_keys_transposed_(shared.k.from(key).transposed(), p_.width, keys),
          pack_values_transposed_(shared.v.from(key).transposed(), p_.value_width, keys),
          pack_keys_(shared.k.from(key).plain(), keys, p_.width)};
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

  void clear(int output, int64_t batch, int64_t head, std::array<int64_t, 2> range) const {
    const View& view = p_.operands.out(output);
    const Rows<T> rows(view, batch, head);
    for (int64_t i = range[0]; i < range[1]; ++i) std::fill_n(rows[i], view.sizes[3], T(0));
  }

  /// With P the attention weights and dS the scores' gradient, this recomputes P, finds dP = dY Vᵀ
  /// and dS, and then adds dS K to dQ, dSᵀ Q to dK, and Pᵀ dY to dV.
  void backpropagate_strip(const Task& task, const Block& block, int64_t head_number, int64_t top,
                           int64_t rows) {
    const int64_t batch = task.batch;
    const int64_t key = block.key;
    const int64_t columns = p_.visible_keys(top + rows - 1, key);
    if (columns == 0) return;
    const Operands& operands = p_.operands;
    const Head<T> head(p_, batch, head_number);
    const Rows<T> y(operands.in(5), batch, head_number);
    const Rows<T> statistics(operands.in(6), batch, head_number);
    const Rows<T> dy(operands.in(7), batch, head_number);
    const Rows<T> weights = weights_.rows();
    const Rows<T> grads = grads_.rows();

    multiply(weights, head.q.from(top).plain(), block.keys_transposed, {rows, columns, p_.width},
             false);
    multiply(grads, dy.from(top).plain(), block.values_transposed, {rows, columns, p_.value_width},
             false);
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t query = top + i;
      head.apply_dropout(grads[i], query, key);
      routines<T>().scores_grad(head.scores(weights[i], query, key), grads[i], statistics[query][0],
                                statistics[query][1],
                                routines<T>().dot(dy[query], y[query], p_.value_width));
      head.apply_dropout(weights[i], query, key);
      for (T* row : {weights[i], grads[i]})
        std::fill(row + p_.visible_keys(query, key), row + columns, T(0));
    }
    const Rows<T> dq(operands.out(0), batch, head_number);
    const Rows<T> dk(operands.out(1), batch, head_number / p_.group);
    const Rows<T> dv(operands.out(2), batch, head_number / p_.group);
    if (task.for_queries)
      multiply(dq.from(top), grads.plain(), block.keys, {rows, p_.width, columns}, true);
    if (!task.for_keys) return;
    multiply(dk.from(key), grads.transposed(),
             pack_strip_(head.q.from(top).plain(), rows, p_.width), {columns, p_.width, rows},
             true);
    multiply(dv.from(key), weights.transposed(),
             pack_strip_(dy.from(top).plain(), rows, p_.value_width),
             {columns, p_.value_width, rows}, true);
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
  const int64_t heads = p.operands.in().sizes[0] * key_heads;
  const int64_t strip = Backward<T>::strip_of(p);
  const int64_t blocks = ceil_div(p.keys, kKeyBlock);
  // Splitting a head recomputes P and dP in both kinds of task, which makes seven products of five.
  // So it pays only when half of the threads or more would be idle.
  const bool splits = available_threads() >= 2 * heads && blocks > 1;
  const int64_t pieces = splits ? blocks + ceil_div(p.queries, strip) : 1;
  const int64_t work = p.group * p.queries * p.keys * (p.width + p.value_width) / pieces;
  parallel_for(heads * pieces, grain_for_products(work), [&](int64_t begin, int64_t end) {
    Backward<T> pass(p);
    for (int64_t number = begin; number < end; ++number) {
      const int64_t head = number % heads;
      const int64_t piece = number / heads;
      typename Backward<T>::Task task{
          head / key_heads, head % key_heads, {0, p.queries}, {0, p.keys}};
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
  const int64_t batches = p.operands.in().sizes[0];
  const int64_t query_work = p.keys * (p.width + p.value_width);
  const int64_t for_each_thread =
      ceil_div(p.queries, ceil_div(available_threads(), batches * p.heads));
  const int64_t piece =
      even_block_size(p.queries, std::min(kQueryBlock, for_each_thread), kForwardStrip);
  const int64_t pieces = ceil_div(p.queries, piece);
  parallel_for(batches * p.heads * pieces, grain_for_products(piece * query_work),
               [&](int64_t begin, int64_t end) {
                 Forward<T> pass(p);
                 for (int64_t task = begin; task < end; ++task) {
                   const int64_t first = task % pieces * piece;
                   pass.run(task / pieces / p.heads, task / pieces % p.heads, first,
                            std::min(piece, p.queries - first));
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
