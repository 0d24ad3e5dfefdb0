// Batch normalisation over channels-last data, seen as [rows, channels], with an optional fused
// ReLU and max pooling. Each direction is a reduction down the rows and then an elementwise pass.
#include <algorithm>
#include <cmath>
#include <vector>

#include "cpu/allocator.hpp"
#include "cpu/channel_sums.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/pooling_rows.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {
namespace {

/// Folds the weight and invstd into one scale for each channel.
template <class T>
class Affine {
 public:
  Affine(const Operands& operands, const View& mean, const View& invstd, bool relu)
      : values_(2 * mean.count),
        terms_{mean.as<T>(), values_.data(), &values_[mean.count], mean.count, relu} {
    const T* weight = operands.in(1).as<T>();
    const T* bias = operands.in(2).as<T>();
    for (int64_t c = 0; c < mean.count; ++c) {
      values_[c] = invstd.as<T>()[c] * (weight != nullptr ? weight[c] : T(1));
      values_[mean.count + c] = bias != nullptr ? bias[c] : T(0);
    }
  }

  [[nodiscard]] const ChannelAffine<T>& terms() const { return terms_; }

 private:
  Buffer<T> values_;
  ChannelAffine<T> terms_;
};

/// The outputs are y, mean, invstd, running_mean?, running_var?, and with pooling the maxima's
/// positions and their values of x. The inputs are x, weight?, bias?, running_mean?, running_var?.
template <class T>
void forward(const kernel::BatchNorm& norm, const Operands& operands) {
  const T* x = operands.in(0).as<T>();
  T* mean = operands.out(1).as<T>();
  T* invstd = operands.out(2).as<T>();
  const int64_t channels = operands.out(1).count;
  const int64_t rows = operands.in(0).count / channels;
  const auto count = static_cast<double>(rows);
  const auto blend = [&](const View& running, int64_t c, double value) {
    if (!running.present) return;
    T& old = running.as<T>()[c];
    old = static_cast<T>((1 - norm.momentum) * old + norm.momentum * value);
  };

  const std::vector<double> sums =
      norm.training ? shifted_moments(x, rows, channels) : std::vector<double>();
  for (int64_t c = 0; c < channels; ++c) {
    double variance = 0;
    if (norm.training) {
      const double shift = sums[c] / count;
      variance = std::max(sums[channels + c] / count - shift * shift, 0.0);
      mean[c] = static_cast<T>(x[c] + shift);
      blend(operands.out(3), c, x[c] + shift);
      blend(operands.out(4), c, variance * count / (count - 1));
    } else {
      mean[c] = operands.in(3).as<T>()[c];
      variance = operands.in(4).as<T>()[c];
    }
    invstd[c] = static_cast<T>(1 / std::sqrt(variance + norm.eps));
  }

  const Affine<T> affine(operands, operands.out(1), operands.out(2), norm.relu);
  if (norm.pooled) {
    const PoolRows<T> pool({kernel::Pool::Kind::Max, norm.pooled}, operands.out(), operands.in());
    pool.for_each([&](const PoolRow<T>& row) {
      routines<T>().normalized_max_pool(
          row, affine.terms(),
          pool.template same_row_in<typename PoolRow<T>::Position>(row, operands.out(5)),
          pool.template same_row_in<T>(row, operands.out(6)));
    });
    return;
  }
  parallel_for(rows, grain_for(channels), [&](int64_t begin, int64_t end) {
    const int64_t at = begin * channels;
    routines<T>().normalize(operands.out().as<T>() + at, x + at, end - begin, affine.terms());
  });
}

/// The operands are dx?, dweight, dbias <- x, weight?, bias?, mean, invstd, dy. With pooling, the
/// maxima's positions and their values of x follow as inputs 6 and 7.
template <class T>
void backward(const kernel::BatchNormGrad& norm, const Operands& operands) {
  const T* x = operands.in(0).as<T>();
  const T* invstd = operands.in(4).as<T>();
  const T* dy = operands.in(5).as<T>();
  const int64_t channels = operands.in(3).count;
  const int64_t rows = operands.in(0).count / channels;
  const Affine<T> affine(operands, operands.in(3), operands.in(4), norm.relu);

  // With fused max pooling, only the maxima have a gradient, and forward saved their values of x.
  const T* sources = norm.pooled ? operands.in(7).as<T>() : x;
  const std::vector<double> sums =
      gradient_sums(dy, sources, operands.in(5).count / channels, affine.terms());
  const Buffer<T> terms(2 * channels);
  for (int64_t c = 0; c < channels; ++c) {
    const double dweight = sums[channels + c] * invstd[c];
    operands.out(1).as<T>()[c] = static_cast<T>(dweight);
    operands.out(2).as<T>()[c] = static_cast<T>(sums[c]);
    terms[c] = static_cast<T>(sums[c] / static_cast<double>(rows));
    terms[channels + c] = static_cast<T>(dweight * invstd[c] / static_cast<double>(rows));
  }

  if (!operands.out().present) return;
  const T* corrections = norm.training ? terms.data() : nullptr;
  if (norm.pooled) {
    const PoolRows<T> pool(
        {.kind = kernel::Pool::Kind::Max, .windows = norm.pooled, .backward = true}, operands.out(),
        operands.in(5));
    pool.for_each([&](const PoolRow<T>& row) {
      pool.max_pool_backward(row, operands.in(6));
      routines<T>().normalize_grad(row.destination, row.destination,
                                   pool.template same_row_in<T>(row, operands.in(0)), row.width,
                                   affine.terms(), corrections);
    });
    return;
  }
  parallel_for(rows, grain_for(channels), [&](int64_t begin, int64_t end) {
    const int64_t at = begin * channels;
    routines<T>().normalize_grad(operands.out().as<T>() + at, dy + at, x + at, end - begin,
                                 affine.terms(), corrections);
  });
}

}  // namespace

void run(const kernel::BatchNorm& norm, const Operands& operands) {
  visit_float(operands.in().dtype, [&]<class T>(T) { forward<T>(norm, operands); });
}

void run(const kernel::BatchNormGrad& norm, const Operands& operands) {
  visit_float(operands.in().dtype, [&]<class T>(T) { backward<T>(norm, operands); });
}

}  // namespace wick::cpu
