// Softmax of a row or of columns, in two forms, each with its gradient. The plain form takes three
// passes: the maximum, the sum of exponentials, and the division. Flash attention uses the online
// form, which sees one block of scores at a time and keeps a running maximum and sum.

#if defined(WICK_CPU_SIMD_SOFTMAX_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_SOFTMAX_INL_HPP
#undef WICK_CPU_SIMD_SOFTMAX_INL_HPP
#else
#define WICK_CPU_SIMD_SOFTMAX_INL_HPP
#endif

#include "cpu/simd/folds-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class T>
void softmax(T* y, const T* x, int64_t count, bool log) {
  // Each lane adds 64 terms before they join a total in double, which bounds the rounding error.
  constexpr int64_t kBlock = 64 * kLanes<T>;
  const Vec<T> largest = splat(extreme<T, true>(x, count));
  double total = 0;
  for (int64_t first = 0; first < count; first += kBlock) {
    Vec<T> partial = zero<T>();
    for_each_vector<T>(std::min(kBlock, count - first),
                       [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
                         const Vec<T> power = exp(hn::Sub(access.load(x + first + i), largest));
                         if (!log) access.store(y + first + i, power);
                         partial = hn::Add(partial, access.pad(power, zero<T>()));
                       });
    total += lane_sum(partial);
  }
  const Vec<T> norm = splat(static_cast<T>(log ? std::log(total) : 1 / total));
  for_each_vector<T>(count, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    access.store(y + i, log ? hn::Sub(hn::Sub(access.load(x + i), largest), norm)
                            : hn::Mul(access.load(y + i), norm));
  });
}

/// `total` is the sum of the gradients, and without `log`, of their products with the results.
template <class T>
HWY_INLINE Vec<T> softmax_slope(Vec<T> result, Vec<T> grad, Vec<T> total, bool log) {
  return log ? hn::NegMulAdd(exp(result), total, grad) : hn::Mul(result, hn::Sub(grad, total));
}

template <class T>
void softmax_grad(T* dx, const T* y, const T* dy, int64_t count, bool log) {
  const Vec<T> total = splat(log ? sum(dy, count) : dot(dy, y, count));
  for_each_vector<T>(count, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    access.store(dx + i, softmax_slope<T>(access.load(y + i), access.load(dy + i), total, log));
  });
}

/// Sums `term(at, column, access)` down each column, where `at` is an offset into the matrix.
/// Blocks of rows are summed apart, which bounds the rounding error.
template <class T, class Term>
HWY_INLINE void sum_down(T* totals, const Columns& matrix, const Term& term) {
  constexpr int64_t kBlockRows = 64;
  std::array<T, kSoftmaxColumns> block;
  std::fill_n(totals, matrix.columns, T(0));
  for (int64_t first = 0; first < matrix.rows; first += kBlockRows) {
    std::fill_n(block.data(), matrix.columns, T(0));
    for (int64_t row = first; row < std::min(first + kBlockRows, matrix.rows); ++row) {
      for_each_vector<T>(matrix.columns, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
        access.store(&block[c],
                     hn::Add(access.load(&block[c]), term(row * matrix.stride + c, c, access)));
      });
    }
    for_each_vector<T>(matrix.columns, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      access.store(totals + c, hn::Add(access.load(totals + c), access.load(&block[c])));
    });
  }
}

/// `y` may be `x`.
template <class T>
void softmax_columns(T* y, const T* x, const Columns& given, bool log) {
  const Columns matrix = given;
  std::array<T, kSoftmaxColumns> largest;
  std::array<T, kSoftmaxColumns> norms;
  fold_columns<T, FoldKind::Max>(largest.data(), x, matrix.stride, matrix.rows, matrix.columns);
  sum_down(norms.data(), matrix, [&](int64_t at, int64_t c, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> shifted = hn::Sub(access.load(x + at), access.load(&largest[c]));
    const Vec<T> power = exp(shifted);
    access.store(y + at, log ? shifted : power);
    return power;
  });
  for_each_vector<T>(matrix.columns, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
    const Lanes<T> total = access.load(&norms[c]);
    access.store(&norms[c], (log ? HWY_NAMESPACE::log(total) : 1 / total).v);
  });
  for (int64_t row = 0; row < matrix.rows; ++row) {
    T* results = y + row * matrix.stride;
    for_each_vector<T>(matrix.columns, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      const Vec<T> value = access.load(results + c);
      const Vec<T> norm = access.load(&norms[c]);
      access.store(results + c, log ? hn::Sub(value, norm) : hn::Mul(value, norm));
    });
  }
}

/// `dx` may be `dy`.
template <class T>
void softmax_columns_grad(T* dx, const T* y, const T* dy, const Columns& given, bool log) {
  const Columns matrix = given;
  std::array<T, kSoftmaxColumns> totals;
  sum_down(totals.data(), matrix, [&](int64_t at, int64_t /*c*/, auto access) WICK_INLINE_LAMBDA {
    return log ? access.load(dy + at) : hn::Mul(access.load(dy + at), access.load(y + at));
  });
  for (int64_t row = 0; row < matrix.rows; ++row) {
    for_each_vector<T>(matrix.columns, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      const int64_t at = row * matrix.stride + c;
      access.store(dx + at, softmax_slope<T>(access.load(y + at), access.load(dy + at),
                                             access.load(&totals[c]), log));
    });
  }
}

template <class T>
void shift_and_scale(T* x, int64_t count, T shift, T scale) {
  for_each_vector<T>(count, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    access.store(x + i, hn::Mul(hn::Add(access.load(x + i), splat(shift)), splat(scale)));
  });
}

/// One vector of scores. The products' buffer is padded to whole vectors, and lanes past its count
/// get -inf.
template <class T, class Access>
HWY_INLINE Vec<T> score_at(const Scores<T>& scores, int64_t i, Access access) {
  Vec<T> score = hn::Mul(Whole().load(scores.products + i), splat(scores.scale));
  if (scores.mask != nullptr) score = hn::Add(score, access.load(scores.mask + i));
  return access.pad(score, splat(-std::numeric_limits<T>::infinity()));
}

// `largest` starts at the lowest finite number, so a fully masked row gets weights of 0 rather than
// NaN. A NaN that Max drops still reaches the sum.
template <class T>
T online_softmax_step(const Scores<T>& given, OnlineSoftmax<T>& softmax) {
  const Scores<T> scores = given;
  Vec<T> largest = splat(softmax.largest);
  for_each_vector<T>(scores.count, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> score = score_at(scores, i, access);
    Whole().store(scores.products + i, score);
    largest = hn::Max(largest, score);
  });
  largest = hn::MaxOfLanes(Tag<T>(), largest);
  Vec<T> total = zero<T>();
  for (int64_t i = 0; i < scores.count; i += kLanes<T>) {
    const Vec<T> power = softmax_exp(hn::Sub(Whole().load(scores.products + i), largest));
    Whole().store(scores.products + i, power);
    total = hn::Add(total, power);
  }
  const T rescale = softmax.sum == 0 ? T(1) : std::exp(softmax.largest - hn::GetLane(largest));
  softmax = {hn::GetLane(largest), softmax.sum * rescale + lane_sum(total)};
  return rescale;
}

template <class T>
void scores_grad(const Scores<T>& given, T* grads, T largest, T inverse_sum, T mean_grad) {
  const Scores<T> scores = given;
  for_each_vector<T>(scores.count, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> weight = hn::Mul(softmax_exp(hn::Sub(score_at(scores, i, access), splat(largest))),
                                  splat(inverse_sum));
    const Vec<T> excess = hn::Sub(Whole().load(grads + i), splat(mean_grad));
    Whole().store(scores.products + i, weight);
    // Where a key has all the weight, its excess is nothing but the rounding of two equal sums.
    const Vec<T> slope =
        hn::IfThenZeroElse(hn::Eq(weight, splat(T(1))), hn::Mul(weight, splat(scores.scale)));
    Whole().store(grads + i, hn::Mul(slope, excess));
  });
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
