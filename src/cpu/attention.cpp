// Flash attention, forward and backward: softmax(Q Kᵀ * scale + mask) V, computed in tiles so that
// the full matrix of scores is never stored. It supports causal masks, sliding windows, soft caps,
// dropout and grouped-query attention (GQA). Tiles outside the mask's band are skipped.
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
#include "cpu/formula_routines.hpp"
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
  [[nodiscard]] Rows from_column(int64_t column) const { return {data + column, stride}; }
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

/// A half-open range of keys, counted from the start of their block.
struct KeyRange {
  [[nodiscard]] int64_t size() const { return end - begin; }

  int64_t begin;
  int64_t end;
};

/// Zeroes a row's elements for the keys that its strip multiplies, but its query does not see.
template <class T>
void clear_hidden(T* row, KeyRange columns, KeyRange visible) {
  std::fill(row + columns.begin, row + visible.begin, T(0));
  std::fill(row + visible.end, row + columns.end, T(0));
}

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

  /// The keys that a query sees, in the block that starts at `key`.
  [[nodiscard]] KeyRange visible_keys(int64_t query, int64_t key) const {
    const int64_t end = std::clamp<int64_t>(query + settings.last_offset + 1 - key, 0,
                                            std::min(kKeyBlock, keys - key));
    return {std::clamp<int64_t>(query + settings.first_offset - key, 0, end), end};
  }

  /// The keys of a block that `rows` queries from `top` on are multiplied by. The range covers all
  /// that they see, and starts at a whole panel of `nr` keys.
  [[nodiscard]] KeyRange strip_columns(int64_t top, int64_t rows, int64_t key, int64_t nr) const {
    const int64_t begin = visible_keys(top, key).begin;
    const int64_t end = visible_keys(top + rows - 1, key).end;
    return {begin == end ? end : begin / nr * nr, end};
  }

  /// The start of the first block in which a query may see a key.
  [[nodiscard]] int64_t first_block(int64_t query) const {
    return std::max<int64_t>(query + settings.first_offset, 0) / kKeyBlock * kKeyBlock;
  }

  /// The most keys that one query sees.
  [[nodiscard]] int64_t band() const {
    return std::min(keys, settings.last_offset - settings.first_offset + 1);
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

  /// One query's scores for the `visible` keys of a block, given its row of products. With a soft
  /// cap, this replaces those products with their tanh, which the cap then scales.
  [[nodiscard]] Scores<T> scores(T* row, int64_t query, int64_t key, KeyRange visible) const {
    const kernel::Attention& settings = problem.settings;
    T* products = row + visible.begin;
    if (settings.softcap != 0) {
      scale_for_cap(products, visible.size());
      const std::array<const void*, 1> inputs{products};
      formula_routine<T>(kernel::Formula::Tanh)(products, inputs.data(), visible.size(),
                                                Residence::Cache);
    }
    return {.products = products,
            .mask = mask.data != nullptr ? mask[query] + key + visible.begin : nullptr,
            .count = visible.size(),
            .scale = static_cast<T>(settings.softcap != 0 ? settings.softcap : settings.scale)};
  }

  /// Does what the routine `scores_grad` does, and follows the gradient back through a soft cap.
  void scores_grad(const Scores<T>& scores, T* grads, const T* statistics, T mean_grad) const {
    const bool capped = problem.settings.softcap != 0;
    std::array<T, kKeyBlock> tanhs;
    if (capped) std::copy_n(scores.products, scores.count, tanhs.data());
    routines<T>().scores_grad(scores, grads, statistics[0], statistics[1], mean_grad);
    if (!capped) return;
    const std::array<const void*, 2> inputs{grads, tanhs.data()};
    formula_routine<T>(kernel::Formula::TanhGrad)(grads, inputs.data(), scores.count,
                                                  Residence::Cache);
    scale_for_cap(grads, scores.count);
  }

  void scale_for_cap(T* x, int64_t count) const {
    const auto factor = static_cast<T>(problem.settings.scale / problem.settings.softcap);
    routines<T>().shift_and_scale(x, count, /*shift=*/0, factor);
  }

  /// Room for the Philox words of a block of keys, which need not start at a counter's first word.
  using Words = std::array<std::uint32_t, kKeyBlock + kRandomWords>;

  /// Draws dropout's words for one query and the `visible` keys of a block, and returns the first.
  /// It is null without dropout.
  const std::uint32_t* draw_dropout(Words& words, int64_t query, int64_t key,
                                    KeyRange visible) const {
    const std::optional<kernel::Random>& dropout = problem.settings.dropout;
    if (!dropout) return nullptr;
    const int64_t first = first_weight + query * problem.keys + key + visible.begin;
    target().philox(words.data(), round_up(first % 4 + visible.size(), kRandomWords), dropout->seed,
                    dropout->offset + first / 4);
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
    for (int64_t key = p_.first_block(first);
         key < p_.keys && p_.visible_keys(first + count - 1, key).end > 0; key += kKeyBlock) {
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
    const int64_t keys = p_.visible_keys(first + count - 1, key).end;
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
      const KeyRange columns = p_.strip_columns(top, rows, key, simd.nr);
      if (columns.size() == 0) continue;
      const Rows<T> tile = scores.from_column(columns.begin);
      if (!decoding) {
        multiply(tile, head.q.from(top).plain(), k.at(0, columns.begin),
                 {rows, columns.size(), p_.width}, Store::Overwrite);
      }
      for (int64_t i = 0; i < rows; ++i) {
        const int64_t query = top + i;
        if (decoding) {
          // gemv[0] is the routine for a single row, so it needs no stride between rows of scores.
          simd.gemv[0](tile[i], /*c_stride=*/0, head.q[query], head.k[key + columns.begin],
                       head.k.stride, columns.size(), p_.width);
        }
        const KeyRange visible = p_.visible_keys(query, key);
        const T rescale = simd.online_softmax_step(head.scores(scores[i], query, key, visible),
                                                   softmaxes_[query - first]);
        if (rescale != 1) simd.shift_and_scale(y[query], p_.value_width, /*shift=*/0, rescale);
        clear_hidden(scores[i], columns, visible);
        typename Head<T>::Words words;
        head.apply_dropout(scores[i] + visible.begin, visible.size(),
                           head.draw_dropout(words, query, key, visible));
      }
      multiply(y.from(top), tile.plain(), v.at(columns.begin, 0),
               {rows, p_.value_width, columns.size()}, Store::Add);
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
    for (int64_t key = std::max(task.keys[0], p_.first_block(task.queries[0])); key < task.keys[1];
         key += kKeyBlock) {
      const int64_t keys = p_.visible_keys(task.queries[1] - 1, key).end;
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
    const KeyRange columns = p_.strip_columns(top, rows, key, routines<T>().nr);
    if (columns.size() == 0) return;
    const Operands& operands = p_.operands;
    const Head<T> head(p_, batch, head_number);
    const Rows<T> y(operands.in(InY), batch, head_number);
    const Rows<T> statistics(operands.in(InStatistics), batch, head_number);
    const Rows<T> dy(operands.in(InDy), batch, head_number);
    const Rows<T> weights = weights_.rows().from_column(columns.begin);
    const Rows<T> grads = grads_.rows().from_column(columns.begin);

    multiply(weights, head.q.from(top).plain(), block.keys_transposed.at(0, columns.begin),
             {rows, columns.size(), p_.width}, Store::Overwrite);
    multiply(grads, dy.from(top).plain(), block.values_transposed.at(0, columns.begin),
             {rows, columns.size(), p_.value_width}, Store::Overwrite);
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t query = top + i;
      const KeyRange visible = p_.visible_keys(query, key);
      T* const weight_row = weights_.rows()[i];
      T* const grad_row = grads_.rows()[i];
      typename Head<T>::Words words;
      const std::uint32_t* drawn = head.draw_dropout(words, query, key, visible);
      head.apply_dropout(grad_row + visible.begin, visible.size(), drawn);
      const T d = routines<T>().dot(dy[query], y[query], p_.value_width);
      head.scores_grad(head.scores(weight_row, query, key, visible), grad_row + visible.begin,
                       statistics[query], d);
      head.apply_dropout(weight_row + visible.begin, visible.size(), drawn);
      for (T* row : {weight_row, grad_row}) clear_hidden(row, columns, visible);
    }
    const Rows<T> dq(operands.out(OutDq), batch, head_number);
    const Rows<T> dk(operands.out(OutDk), batch, head_number / p_.group);
    const Rows<T> dv(operands.out(OutDv), batch, head_number / p_.group);
    if (task.for_queries) {
      multiply(dq.from(top), grads.plain(), block.keys.at(columns.begin, 0),
               {rows, p_.width, columns.size()}, Store::Add);
    }
    if (!task.for_keys) return;
    multiply(dk.from(key + columns.begin), grads.transposed(),
             pack_strip_(head.q.from(top).plain(), rows, p_.width),
             {columns.size(), p_.width, rows}, Store::Add);
    multiply(dv.from(key + columns.begin), weights.transposed(),
             pack_strip_(dy.from(top).plain(), rows, p_.value_width),
             {columns.size(), p_.value_width, rows}, Store::Add);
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
  const int64_t work = p.group * p.queries * p.band() * (p.width + p.value_width) / pieces;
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
  const int64_t query_work = p.band() * (p.width + p.value_width);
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
