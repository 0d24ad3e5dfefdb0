#include "ops/fft.hpp"

#include "base/for_models.hpp"
#include "ops/dimensions.hpp"
#include "ops/op.hpp"

namespace wick {

WICK_FOR_MODELS Tensor fourier_transform(const Tensor& x, const FourierOptions& options) {
  const Op op("fourier_transform");
  const kernel::Fft fft{options.inverse, options.scale};
  if (!device_runs(fft, x))
    fail(ErrorKind::DType, "{} is not supported on {}", x.dtype(), x.device());
  if (x.dim() == 0 || x.size(-1) == 0)
    fail(ErrorKind::Shape, "the last dimension must have an element, but the input is {}",
         x.shape());
  int64_t length = x.size(-1);
  DType dtype = x.dtype();
  if (!is_complex(dtype)) {
    if (options.inverse)
      fail(ErrorKind::DType, "the inverse transform takes complex numbers, not {}", dtype);
    length = length / 2 + 1;
    dtype = dtype == DType::Float32 ? DType::Complex64 : DType::Complex128;
  }
  if (options.real_length) {
    if (!options.inverse) fail(ErrorKind::Value, "only the inverse transform has a real result");
    if (*options.real_length < 1 || *options.real_length / 2 + 1 != length) {
      fail(ErrorKind::Shape, "{} frequencies are not the spectrum of {} real samples", length,
           *options.real_length);
    }
    length = *options.real_length;
    dtype = real_dtype(dtype);
  }
  Tensor y = allocate(with_sizes(leading(x, 1), {length}), dtype, x.device());
  launch(fft, {as_rows(y)}, {as_rows(detach(x))});
  record_undifferentiable(y, {x});
  return y;
}

}  // namespace wick
