// Flash attention over a paged KV cache, for prompts and decoding alike. A page has its keys
// transposed, so both products read it in place. The query heads of a GQA group share each load.
//
// A query's result has the same bits in any batch. Blocks of keys start at fixed positions of the
// sequence, each sum takes its terms in order, and a key that the query cannot see adds an exact 0.
#include <cmath>
#include <limits>
#include <vector>

#include "cpu/allocator.hpp"
#include "cpu/check_index.hpp"
#include "cpu/families.hpp"
#include "cpu/formula_routines.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/pages.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {
namespace {

constexpr int64_t kPage = kernel::PagedAttention::kPageTokens;
/// The keys in one step of the online softmax.
constexpr int64_t kKeyBlock = 4 * kPage;
/// The softmax writes whole vectors, past a row's last key.
constexpr int64_t kScoreStride = kKeyBlock + 16;
/// The most queries in a strip. Their scores take 26 KB, and stay in L1.
constexpr int64_t kStripRows = 4 * kMR;

enum Input : std::uint8_t { InQ, InK, InV, InTable, InSequences, InPositions };
enum Output : std::uint8_t { OutY, OutKeys, OutValues };

/// Some queries of one key head, from consecutive tokens of one sequence. A row is a token's number
/// in the batch times the group's size, plus a query head's place in the group.
struct QueryStrip {
  int64_t first_row;
  int64_t rows;
};

struct Problem {
  Problem(const kernel::PagedAttention& attention, const Operands& operands)
      : settings(attention),
        operands(operands),
        simd(page_routines(operands.out(OutKeys).dtype)),
        element(element_size(operands.out(OutKeys).dtype)),
        tokens(operands.in(InQ).sizes[0]),
        key_heads(operands.in(InK).sizes[1]),
        group(operands.in(InQ).sizes[1] / key_heads),
        width(operands.in(InQ).sizes[2]),
        sequences(operands.in(InSequences).as<int64_t>()),
        positions(operands.in(InPositions).as<int64_t>()) {}

  [[nodiscard]] int64_t first_key(int64_t token) const {
    return std::max<int64_t>(positions[token] + 1 - settings.window, 0);
  }

  /// One head's part of the page that has position `key` of a token's sequence.
  [[nodiscard]] std::byte* page(Output which, int64_t token, int64_t head, int64_t key) const {
    const View& table = operands.in(InTable);
    const View& pages = operands.out(which);
    const int64_t number = table.as<int64_t>()[sequences[token] * table.sizes[1] + key / kPage];
    check_index(number, pages.sizes[0]);
    return pages.data + (number * pages.strides[0] + head * width * kPage) * element;
  }

  [[nodiscard]] static float* row(const View& view, int64_t token, int64_t head) {
    return view.as<float>() + token * view.strides[0] + head * view.strides[1];
  }

  void store_keys_and_values() const {
    for (int64_t token = 0; token < tokens; ++token) {
      check_index(sequences[token], operands.in(InTable).sizes[0]);
      check_index(positions[token], operands.in(InTable).sizes[1] * kPage);
    }
    // Tasks divide the heads, because neighbouring tokens' keys share cache lines.
    parallel_for(key_heads, grain_for(4 * tokens * width), [&](int64_t begin, int64_t end) {
      for (int64_t head = begin; head < end; ++head) {
        for (int64_t token = 0; token < tokens; ++token) {
          const int64_t key = positions[token];
          simd.store(page(OutKeys, token, head, key) + key % kPage * element, kPage,
                     row(operands.in(InK), token, head), width);
          simd.store(page(OutValues, token, head, key) + key % kPage * width * element, 1,
                     row(operands.in(InV), token, head), width);
        }
      }
    });
  }

  [[nodiscard]] std::vector<QueryStrip> strips() const {
    // With fewer key heads than threads, the threads that share one divide its queries.
    const int64_t most =
        std::min(kStripRows, ceil_div(tokens * group, ceil_div(available_threads(), key_heads)));
    std::vector<QueryStrip> list;
    for (int64_t first = 0, end = 0; first < tokens; first = end) {
      for (end = first + 1; end < tokens && sequences[end] == sequences[first] &&
                            positions[end] == positions[end - 1] + 1;)
        ++end;
      for (int64_t at = first * group; at < end * group; at += most)
        list.push_back({at, std::min(most, end * group - at)});
    }
    return list;
  }

  const kernel::PagedAttention& settings;
  const Operands& operands;
  PageRoutines simd;
  int64_t element;
  int64_t tokens;
  int64_t key_heads;
  int64_t group;
  int64_t width;
  const int64_t* sequences;
  const int64_t* positions;
};

/// One thread's buffers.
class StripAttention {
 public:
  explicit StripAttention(const Problem& p)
      : p_(p),
        stride_(round_up(p.width, 16)),
        memory_(kStripRows * (kScoreStride + 2 * stride_)),
        scores_(memory_.data()),
        queries_(scores_ + kStripRows * kScoreStride),
        sums_(queries_ + kStripRows * stride_) {}

  void run(QueryStrip strip, int64_t head) {
    attend(strip, head);
    // A weight of 0 does not hide a value that is not finite. Alone, a query reads only its own.
    if (strip.rows == 1 || !std::isnan(routines<float>().dot(sums_, sums_, strip.rows * stride_)))
      return;
    for (int64_t i = 0; i < strip.rows; ++i) attend({strip.first_row + i, 1}, head);
  }

 private:
  void attend(QueryStrip strip, int64_t head) {
    strip_ = strip;
    head_ = head;
    for (int64_t i = 0; i < strip.rows; ++i) {
      std::copy_n(row_of(p_.operands.in(InQ), i), p_.width, queries_ + i * stride_);
      softmaxes_[i] = {.largest = std::numeric_limits<float>::lowest(), .sum = 0};
    }
    std::fill_n(sums_, strip.rows * stride_, 0.0F);
    const int64_t begin = p_.first_key(token_of(0));
    end_ = p_.positions[token_of(strip.rows - 1)] + 1;
    for (int64_t block = begin / kKeyBlock * kKeyBlock; block < end_; block += kKeyBlock)
      attend_to_block(block, std::max(begin, block), std::min(end_, block + kKeyBlock));
    for (int64_t i = 0; i < strip.rows; ++i) {
      routines<float>().shift_and_scale(sums_ + i * stride_, p_.width, 0, 1 / softmaxes_[i].sum);
      std::copy_n(sums_ + i * stride_, p_.width, row_of(p_.operands.out(OutY), i));
    }
  }

  [[nodiscard]] int64_t token_of(int64_t row) const { return (strip_.first_row + row) / p_.group; }
  [[nodiscard]] float* row_of(const View& view, int64_t row) const {
    return Problem::row(view, token_of(row),
                        head_ * p_.group + (strip_.first_row + row) % p_.group);
  }
  [[nodiscard]] const std::byte* page(Output which, int64_t key) const {
    return p_.page(which, token_of(0), head_, key);
  }

  /// Takes the keys from `begin` to `end`, of the block that starts at position `block`.
  void attend_to_block(int64_t block, int64_t begin, int64_t end) {
    const int64_t first_page = begin / kPage * kPage;
    for (int64_t key = first_page; key < end; key += kPage) {
      p_.simd.multiply({.c = scores_ + (key - block),
                        .c_stride = kScoreStride,
                        .a = queries_,
                        .a_stride = stride_,
                        .b = page(OutKeys, key),
                        .rows = strip_.rows,
                        .columns = kPage,
                        .depth = p_.width,
                        .overwrites = true,
                        .next = page(OutValues, key)});
    }
    for (int64_t i = 0; i < strip_.rows; ++i) weigh(i, block, begin, end);
    for (int64_t key = first_page; key < end; key += kPage) {
      const int64_t first = std::max(key, begin);
      p_.simd.multiply({.c = sums_,
                        .c_stride = stride_,
                        .a = scores_ + (first - block),
                        .a_stride = kScoreStride,
                        .b = page(OutValues, key) + (first - key) * p_.width * p_.element,
                        .rows = strip_.rows,
                        .columns = p_.width,
                        .depth = std::min(end, key + kPage) - first,
                        .overwrites = false,
                        .next = page(OutKeys, key + kKeyBlock < end_ ? key + kKeyBlock : key)});
    }
  }

  /// Turns one query's scores into weights, which are 0 for the keys that it cannot see.
  void weigh(int64_t i, int64_t block, int64_t begin, int64_t end) {
    const Routines<float>& simd = routines<float>();
    const int64_t token = token_of(i);
    const int64_t last = std::clamp(p_.positions[token] + 1, begin, end);
    const int64_t first = std::clamp(p_.first_key(token), begin, last);
    float* row = scores_ + i * kScoreStride;
    Scores<float> scores{row + (first - block), nullptr, last - first,
                         static_cast<float>(p_.settings.scale)};
    if (const double cap = p_.settings.softcap; cap != 0) {
      simd.shift_and_scale(scores.products, scores.count, 0,
                           static_cast<float>(p_.settings.scale / cap));
      const std::array<const void*, 1> inputs{scores.products};
      formula_routine<float>(kernel::Formula::Tanh)(scores.products, inputs.data(), scores.count,
                                                    Residence::Cache);
      scores.scale = static_cast<float>(cap);
    }
    const float rescale = simd.online_softmax_step(scores, softmaxes_[i]);
    if (rescale != 1) simd.shift_and_scale(sums_ + i * stride_, p_.width, 0, rescale);
    std::fill(row + (begin - block), row + (first - block), 0.0F);
    std::fill(row + (last - block), row + (end - block), 0.0F);
  }

  const Problem& p_;
  int64_t stride_;
  Buffer<float> memory_;
  float* scores_;
  float* queries_;
  /// The outputs, which are not yet divided by their softmax's sum.
  float* sums_;
  std::array<OnlineSoftmax<float>, kStripRows> softmaxes_{};
  QueryStrip strip_{};
  int64_t head_ = 0;
  /// The position after the strip's last token.
  int64_t end_ = 0;
};

}  // namespace

void run(const kernel::PagedAttention& attention, const Operands& operands) {
  const Problem p(attention, operands);
  p.store_keys_and_values();
  const std::vector<QueryStrip> strips = p.strips();
  const int64_t count = std::ssize(strips);
  const int64_t keys =
      std::min(attention.window, *std::max_element(p.positions, p.positions + p.tokens) + 1);
  parallel_for(p.key_heads * count, grain_for(2 * keys * p.width), [&](int64_t begin, int64_t end) {
    StripAttention attend(p);
    for (int64_t task = begin; task < end; ++task) attend.run(strips[task % count], task / count);
  });
}

}  // namespace wick::cpu
