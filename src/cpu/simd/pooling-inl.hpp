// Max and average pooling of one row of a channels-last image, and their gradients, with vectors
// along the channels. Large windows are averaged by pairwise summation.

#if defined(WICK_CPU_SIMD_POOL_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_POOL_INL_HPP
#undef WICK_CPU_SIMD_POOL_INL_HPP
#else
#define WICK_CPU_SIMD_POOL_INL_HPP
#endif

#include <bit>
#include <limits>
#include "cpu/simd/batch_norm-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// Calls `body(pixel, channel, access, for_each_source)` for each vector of a destination row.
/// `for_each_source(visit)` calls `visit(row, column)` for each source pixel, in row-major order.
template <class T, class Body>
HWY_INLINE void for_each_pooled_vector(const PoolRow<T>& row, const Body& body) {
  for (int64_t pixel = 0; pixel < row.width; ++pixel) {
    const std::span columns(row.columns + row.starts[pixel], row.columns + row.starts[pixel + 1]);
    const auto for_each_source = [&](const auto& visit) WICK_INLINE_LAMBDA {
      for (const int64_t h : row.rows) {
        for (const int64_t w : columns) visit(h, w);
      }
    };
    for_each_vector<T>(row.channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      body(pixel, c, access, for_each_source);
    });
  }
}

/// Max pooling, which also records each argmax. If `Normalizes` is set, it applies `affine` to the
/// source first, and saves each maximum's unnormalised value in `winners`.
template <bool Normalizes, class T, class Position>
HWY_INLINE void pool_maxima(const PoolRow<T> row, const ChannelAffine<T> affine,
                            Position* positions, T* winners) {
  for_each_pooled_vector(row, [&](int64_t pixel, int64_t c, auto access,
                                  const auto& for_each_source) WICK_INLINE_LAMBDA {
    Vec<T> best = splat(-std::numeric_limits<T>::infinity());
    // If a window holds only -inf, its argmax is its first pixel.
    const bool empty = row.rows.empty() || row.starts[pixel] == row.starts[pixel + 1];
    const int64_t first =
        empty ? -1 : row.rows[0] * row.source_width + row.columns[row.starts[pixel]];
    Vec<Position> where = splat(static_cast<Position>(first));
    Vec<T> winner = Normalizes ? access.load(row.source + first * row.channels + c) : best;
    for_each_source([&](int64_t h, int64_t w) WICK_INLINE_LAMBDA {
      const int64_t position = h * row.source_width + w;
      const T* source = row.source + position * row.channels;
      const Vec<T> value =
          Normalizes ? normalized(source, c, affine, access).y : access.load(source + c);
      const auto wins = hn::Or(hn::Gt(value, best), hn::IsNaN(value));
      best = hn::IfThenElse(wins, value, best);
      if (Normalizes) winner = hn::IfThenElse(wins, access.load(source + c), winner);
      where = hn::IfThenElse(hn::RebindMask(Tag<Position>(), wins),
                             splat(static_cast<Position>(position)), where);
    });
    const int64_t at = pixel * row.channels + c;
    access.store(row.destination + at, Normalizes && affine.relu ? relu(best) : best);
    if (positions == nullptr) return;
    access.store(positions + at, where);
    if (Normalizes) access.store(winners + at, winner);
  });
}

template <class T, class Position = typename PoolRow<T>::Position>
void max_pool(const PoolRow<T>& row, Position* positions) {
  pool_maxima<false, T>(row, {}, positions, nullptr);
}

template <class T, class Position = typename PoolRow<T>::Position>
void normalized_max_pool(const PoolRow<T>& row, const ChannelAffine<T>& affine, Position* positions,
                         T* winners) {
  pool_maxima<true>(row, affine, positions, winners);
}

template <class T, class Position = typename PoolRow<T>::Position>
void max_pool_grad(const PoolRow<T>& given, const Position* positions) {
  const PoolRow<T> row = given;
  for_each_pooled_vector(row, [&](int64_t pixel, int64_t c, auto access,
                                  const auto& for_each_source) WICK_INLINE_LAMBDA {
    const Vec<Position> here = splat(static_cast<Position>(row.row * row.width + pixel));
    Vec<T> total = zero<T>();
    for_each_source([&](int64_t h, int64_t w) WICK_INLINE_LAMBDA {
      const int64_t at = (h * row.source_width + w) * row.channels + c;
      const auto won = hn::RebindMask(Tag<T>(), hn::Eq(access.load(positions + at), here));
      total = hn::Add(total, hn::IfThenElseZero(won, access.load(row.source + at)));
    });
    access.store(row.destination + pixel * row.channels + c, total);
  });
}

/// Sequential summation, which is accurate enough for a few terms.
template <class T>
struct RunningSum {
  HWY_INLINE RunningSum() : sum(zero<T>()) {}
  HWY_INLINE void add(Vec<T> term) { sum = hn::Add(sum, term); }
  [[nodiscard]] HWY_INLINE Vec<T> total() const { return sum; }

  Vec<T> sum;
};

/// Pairwise summation of short blocks, whose error grows only with the logarithm of the count.
template <class T>
struct PairwiseSum {
  static constexpr std::uint64_t kBlock = 8;

  HWY_INLINE PairwiseSum() : block(zero<T>()) {}

  HWY_INLINE void add(Vec<T> term) {
    block = hn::Add(block, term);
    if (++count % kBlock != 0) return;
    for (int pairs = std::countr_zero(count / kBlock); pairs > 0; --pairs)
      block = hn::Add(waiting[--depth], block);
    waiting[depth++] = block;
    block = zero<T>();
  }

  [[nodiscard]] HWY_INLINE Vec<T> total() const {
    Vec<T> sum = block;
    for (int i = depth; i-- > 0;) sum = hn::Add(waiting[i], sum);
    return sum;
  }

  Vec<T> block;
  /// A stack of partial sums, the largest first. Each waits for another sum of as many terms.
  std::array<Vec<T>, 64> waiting;
  int depth = 0;
  std::uint64_t count = 0;
};

template <class Sum, class T>
HWY_INLINE void pool_means(const PoolRow<T> row, const T* row_divisors, const T* column_divisors,
                           bool backward) {
  for_each_pooled_vector(row, [&](int64_t pixel, int64_t c, auto access,
                                  const auto& for_each_source) WICK_INLINE_LAMBDA {
    Sum sum;
    for_each_source([&](int64_t h, int64_t w) WICK_INLINE_LAMBDA {
      Vec<T> value = access.load(row.source + (h * row.source_width + w) * row.channels + c);
      if (backward) value = hn::Div(value, splat(row_divisors[h] * column_divisors[w]));
      sum.add(value);
    });
    Vec<T> total = sum.total();
    if (!backward) total = hn::Div(total, splat(row_divisors[row.row] * column_divisors[pixel]));
    access.store(row.destination + pixel * row.channels + c, total);
  });
}

template <class T>
void average_pool(const PoolRow<T>& row, const T* row_divisors, const T* column_divisors,
                  bool backward) {
  // The error of a sequential sum grows with its length, so longer windows are summed pairwise.
  constexpr int64_t kMostRunningTerms = 128;
  if (std::ssize(row.rows) * row.starts[row.width] <= kMostRunningTerms * row.width) {
    pool_means<RunningSum<T>>(row, row_divisors, column_divisors, backward);
  } else {
    pool_means<PairwiseSum<T>>(row, row_divisors, column_divisors, backward);
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
