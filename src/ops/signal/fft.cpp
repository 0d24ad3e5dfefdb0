// The transform is linear, so its gradient is its adjoint: the transform in the other direction.
#include "ops/signal/fft.hpp"

#include "ops/dimensions.hpp"

namespace wick {
namespace {

/// Whether the kernel should transform the columns of `x` where they lie, which saves two
/// transpositions. That takes enough columns to fill the SIMD lanes, and they must fit the cache.
bool transforms_columns(const Tensor& x, int64_t dim) {
  constexpr int64_t kFewestColumns = 8;
  constexpr int64_t kLongestColumn = 4096;
  return x.is_contiguous() && x.size(dim) <= kLongestColumn &&
         lines_along(x.shape(), dim)[2] >= kFewestColumns;
}

Tensor launch_fft(const kernel::Fft& fft, const Tensor& x, int64_t dim, int64_t length,
                  DType dtype) {
  if (dtype == x.dtype() && transforms_columns(x, dim)) {
    const Shape lines = lines_along(x.shape(), dim);
    Tensor y = allocate(x.shape(), dtype, x.device());
    launch(fft, {view(y, lines)}, {view(x, lines)});
    return y;
  }
  const Tensor moved = movedim(x, dim, -1);
  const Tensor y = allocate(with_sizes(leading(moved, 1), {length}), dtype, x.device());
  launch(fft, {as_rows(y)}, {as_rows(moved.stride(-1) == 1 ? moved : contiguous(moved))});
  return alias(movedim(y, -1, dim));
}

/// Multiplies, in place, the frequencies of a one-sided spectrum that have no negative twin: 0, and
/// the Nyquist frequency if the number of samples is even.
Tensor scale_unpaired(const Tensor& spectrum, int64_t dim, int64_t samples, double factor) {
  mul_(slice(spectrum, dim, 0, {}, samples % 2 == 0 ? samples / 2 : samples), factor);
  return spectrum;
}

/// `samples` is the input's length if that is real, and otherwise nothing.
Tensor adjoint_transform(const Tensor& grad, const FourierOptions& options,
                         std::optional<int64_t> samples) {
  const auto [inverse, real_length, scale, two_sided, dim] = options;
  // The real inverse transform counts each paired frequency twice, and the forward one once.
  if (real_length) {
    return scale_unpaired(fourier_transform(grad, {.scale = 2 * scale, .dim = dim}), dim,
                          *real_length, 0.5);
  }
  if (samples && !two_sided) {
    return fourier_transform(
        scale_unpaired(clone(grad), dim, *samples, 2),
        {.inverse = true, .real_length = samples, .scale = scale / 2, .dim = dim});
  }
  const Tensor y = fourier_transform(grad, {.inverse = !inverse, .scale = scale, .dim = dim});
  return samples ? real(y) : y;
}

}  // namespace

void check_transformable(const Tensor& x) {
  if (accumulator_dtype(x.dtype()) != x.dtype())
    fail(ErrorKind::DType, "{} is not supported: cast it to single precision", x.dtype());
  if (!device_runs(kernel::Fft{}, x))
    fail(ErrorKind::Device, "{} has no Fourier transform: move the tensor to the CPU", x.device());
}

Tensor fourier_transform(const Tensor& x, const FourierOptions& options) {
  const int64_t dim = wrap_dim(options.dim, x.dim());
  int64_t length = options.real_length.value_or(x.size(dim));
  std::optional<int64_t> samples;
  if (!is_complex(x.dtype())) samples = length;
  if (samples && !options.two_sided) length = length / 2 + 1;
  const DType real = real_dtype(x.dtype());
  Tensor y = launch_fft({options.inverse, options.scale}, detach(x), dim, length,
                        options.real_length ? real : complex_dtype(real));
  record(y, {x}, [options, samples](const Tensor& grad) {
    return adjoint_transform(grad, options, samples);
  });
  return y;
}

}  // namespace wick
