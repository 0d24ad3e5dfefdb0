// The ops of `torch.fft`. A transform in several dimensions takes them one at a time.
#include <algorithm>
#include <cmath>

#include "ops/dimensions.hpp"
#include "ops/signal/fft.hpp"

namespace wick {
namespace {

/// Which side of a transform is real. The other then has only half of its last dimension.
enum class RealSide : std::uint8_t { Neither, Input, Output };

struct FftVariant {
  RealSide real_side;
  bool inverse;
};

constexpr FftVariant kFft{RealSide::Neither, false};
constexpr FftVariant kIfft{RealSide::Neither, true};
constexpr FftVariant kRfft{RealSide::Input, false};
constexpr FftVariant kIrfft{RealSide::Output, true};
constexpr FftVariant kHfft{RealSide::Output, false};
constexpr FftVariant kIhfft{RealSide::Input, true};

/// The dimensions to transform: `given`, or all, or as many of the last as there are `lengths`.
Shape transformed_dims(const Tensor& x, const Ints& lengths, const Ints& given) {
  if (!given.empty() && !lengths.empty() && given.size() != lengths.size())
    fail(ErrorKind::Value, "there must be a length for each of the dimensions {}, not {}", given,
         lengths);
  if (x.dim() == 0 || std::ssize(lengths) > x.dim())
    fail(ErrorKind::Shape, "{} has too few dimensions to transform", x.shape());
  if (!given.empty()) return distinct_dims(given, x.dim());
  return spliced(identity_order(x.dim()), 0, lengths.empty() ? 0 : x.dim() - std::ssize(lengths),
                 {});
}

/// The signal's length along each of `dims`. As in PyTorch, -1 stands for the default.
Shape signal_lengths(const Tensor& x, const Shape& dims, const Ints& given, RealSide real_side) {
  Shape lengths;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const int64_t size = x.size(dims[i]);
    const bool halved = real_side == RealSide::Output && i + 1 == dims.size();
    const int64_t natural = halved ? checked_mul(2, size - 1) : size;
    lengths.push_back(given.empty() || given[i] == -1 ? natural : given[i]);
    if (lengths[i] < 1) {
      fail(ErrorKind::Value, "a signal needs a sample, but along dimension {} of {} it has {}",
           dims[i], x.shape(), lengths[i]);
    }
  }
  return lengths;
}

/// Cuts `x` along `dim`, or pads it with zeros.
Tensor cut_or_padded(const Tensor& x, int64_t dim, int64_t size) {
  if (size <= x.size(dim)) return size == x.size(dim) ? x : narrow(x, dim, 0, size);
  Shape margins = Shape::filled(2 * (x.dim() - dim), 0);
  margins.back() = size - x.size(dim);
  return pad(x, margins);
}

double fft_scale(FftNorm norm, bool inverse, int64_t length) {
  const double share = 1 / static_cast<double>(length);
  switch (norm) {
    case FftNorm::Backward: return inverse ? share : 1;
    case FftNorm::Ortho: return std::sqrt(share);
    case FftNorm::Forward: return inverse ? 1 : share;
  }
  fail(ErrorKind::Value, "{} is not the code of a norm", static_cast<int>(norm));
}

/// The kernel's real input goes forward, and its real output comes from the inverse transform.
/// Conjugating the complex side gives the other direction.
Tensor transformed_along(const Tensor& x, int64_t dim, int64_t length, FftVariant variant,
                         FftNorm norm) {
  const auto [real_side, inverse] = variant;
  const double scale = fft_scale(norm, inverse, length);
  if (real_side == RealSide::Output) {
    const Tensor half =
        to(cut_or_padded(x, dim, length / 2 + 1), complex_dtype(real_dtype(x.dtype())));
    return fourier_transform(inverse ? half : conj(half),
                             {.inverse = true, .real_length = length, .scale = scale, .dim = dim});
  }
  const Tensor signal = cut_or_padded(x, dim, length);
  if (is_complex(x.dtype()))
    return fourier_transform(signal, {.inverse = inverse, .scale = scale, .dim = dim});
  const Tensor y = fourier_transform(
      signal, {.scale = scale, .two_sided = real_side == RealSide::Neither, .dim = dim});
  return inverse ? conj(y) : y;
}

Tensor transformed(const Tensor& x, const Ints& s, const Ints& dim, FftVariant variant,
                   FftNorm norm) {
  if (variant.real_side == RealSide::Input && is_complex(x.dtype()))
    fail(ErrorKind::DType, "the input must be real, not {}", x.dtype());
  const Shape dims = transformed_dims(x, s, dim);
  const Shape lengths = signal_lengths(x, dims, s, variant.real_side);
  Tensor y = to(x, at_least_float(x.dtype()));
  check_transformable(y);
  // The last dimension is the halved one, so it is transformed next to the real side.
  const int64_t last = std::ssize(dims) - 1;
  for (int64_t step = 0; step <= last; ++step) {
    const int64_t i = variant.real_side == RealSide::Output ? step : last - step;
    y = transformed_along(y, dims[i], lengths[i],
                          {i == last ? variant.real_side : RealSide::Neither, variant.inverse},
                          norm);
  }
  return y;
}

Ints length_list(std::optional<int64_t> n) {
  if (n && *n < 1) fail(ErrorKind::Value, "n must be positive, not {}", *n);
  return n ? Ints(*n) : Ints();
}

Tensor rolled_by_halves(const Tensor& x, const Ints& dim, int64_t direction) {
  const Shape dims = dim.empty() ? identity_order(x.dim()) : Shape(dim);
  Shape shifts;
  for (const int64_t axis : dims) shifts.push_back(direction * (x.size(axis) / 2));
  return dims.empty() ? clone(x) : roll(x, shifts, dims);
}

/// The frequencies of an FFT of length `n`: `count` from 0 upward, and then `negative` more.
Tensor fft_frequencies(int64_t n, int64_t count, int64_t negative, const FftfreqOptions& options) {
  if (n < 0) fail(ErrorKind::Value, "n cannot be negative, as {} is", n);
  const DType dtype = options.dtype.value_or(DType::Float32);
  if (!is_inexact(dtype)) fail(ErrorKind::DType, "frequencies are fractions, not {}", dtype);
  const Tensor cycles = arange(-negative, count, {DType::Float64, placed(options.device)});
  return to(roll(cycles, -negative) / (static_cast<double>(n) * options.d), dtype)
      .requires_grad_(options.requires_grad);
}

}  // namespace

#define WICK_FFT_OF_DIMS(name, variant)                                                     \
  Tensor name(const Tensor& x, const Ints& s, const Ints& dim, const FftOptions& options) { \
    const Op op(#name);                                                                     \
    WICK_AUTOCAST(name, x, s, dim, options);                                                \
    return transformed(x, s, dim, variant, options.norm);                                   \
  }

/// Defines a transform in one dimension, in two, and in any number.
#define WICK_FFT(name, variant)                                                                    \
  Tensor name(const Tensor& x, std::optional<int64_t> n, int64_t dim, const FftOptions& options) { \
    const Op op(#name);                                                                            \
    WICK_AUTOCAST(name, x, n, dim, options);                                                       \
    return transformed(x, length_list(n), dim, variant, options.norm);                             \
  }                                                                                                \
  WICK_FFT_OF_DIMS(name##2, variant)                                                               \
  WICK_FFT_OF_DIMS(name##n, variant)

WICK_FFT(fft, kFft)
WICK_FFT(ifft, kIfft)
WICK_FFT(rfft, kRfft)
WICK_FFT(irfft, kIrfft)
WICK_FFT(hfft, kHfft)
WICK_FFT(ihfft, kIhfft)

#undef WICK_FFT
#undef WICK_FFT_OF_DIMS

Tensor fftshift(const Tensor& x, const Ints& dim) {
  const Op op("fftshift");
  return rolled_by_halves(x, dim, 1);
}

Tensor ifftshift(const Tensor& x, const Ints& dim) {
  const Op op("ifftshift");
  return rolled_by_halves(x, dim, -1);
}

Tensor fftfreq(int64_t n, const FftfreqOptions& options) {
  const Creation op("fftfreq");
  return fft_frequencies(n, n - n / 2, n / 2, options);
}

Tensor rfftfreq(int64_t n, const FftfreqOptions& options) {
  const Creation op("rfftfreq");
  return fft_frequencies(n, n / 2 + 1, 0, options);
}

}  // namespace wick
