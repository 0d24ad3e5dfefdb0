#include <complex>

#include "ops/elementwise.hpp"

namespace wick {
namespace {

void check_part(const Tensor& x, const char* name) {
  if (!is_floating_point(x.dtype()) || x.dtype() == DType::BFloat16) {
    fail(ErrorKind::DType, "{} must be float16, float32 or float64, not {}", name, x.dtype());
  }
}

void check_parts(const Tensor& first, const Tensor& second) {
  check_part(first, "the first tensor");
  check_dtype(second, first.dtype(), "the second tensor, like the first,");
}

Tensor size_or_one(const Tensor& x) { return where(x == 0, 1, abs(x)); }

}  // namespace

Tensor conj(const Tensor& x) {
  const Op op("conj");
  if (!is_complex(x.dtype())) return x;
  Tensor y = map(kNoTensor, Formula::Conj, {x});
  record(y, {x}, [](const Tensor& grad) { return conj(grad); });
  return y;
}

Tensor view_as_real(const Tensor& x) {
  const Op op("view_as_real");
  if (!is_complex(x.dtype()))
    fail(ErrorKind::DType, "the tensor must be complex, not {}", x.dtype());
  Layout layout = impl(x).layout;
  for (int64_t& stride : layout.strides) stride = checked_mul(stride, 2);
  layout.shape.push_back(2);
  layout.strides.push_back(1);
  layout.offset *= 2;
  Tensor y = autograd::make_view(x, std::move(layout), real_dtype(x.dtype()));
  record(y, {x}, [](const Tensor& grad) {
    if (grad.is_contiguous() && grad.stride(-1) == 1 && grad.storage_offset() % 2 == 0)
      return view_as_complex(grad);
    // The copy keeps the gradient's stride order, but puts each pair together.
    const Tensor first = select(grad, -1, 0);
    Shape strides = result_strides(first.shape(), {first});
    for (int64_t& stride : strides) stride *= 2;
    strides.push_back(1);
    return view_as_complex(
        copy_(allocate(grad.shape(), strides, grad.dtype(), grad.device()), grad));
  });
  return y;
}

Tensor view_as_complex(const Tensor& x) {
  const Op op("view_as_complex");
  check_part(x, "the tensor");
  const Layout& parts = impl(x).layout;
  if (x.dim() == 0 || parts.shape.back() != 2) {
    fail(ErrorKind::Shape, "the last size must be 2, but the tensor is {}", x.shape());
  }
  Layout layout{{}, {}, parts.offset / 2};
  bool paired = parts.strides.back() == 1 && parts.offset % 2 == 0;
  for (int64_t dim = 0; dim + 1 < x.dim(); ++dim) {
    paired = paired && (parts.strides[dim] % 2 == 0 || parts.shape[dim] == 1);
    layout.shape.push_back(parts.shape[dim]);
    layout.strides.push_back(parts.strides[dim] / 2);
  }
  if (!paired && x.numel() > 0) {
    fail(ErrorKind::Shape,
         "the pairs do not lie together at even offsets (strides {}, offset {}): copy it first",
         parts.strides, parts.offset);
  }
  Tensor y = autograd::make_view(x, std::move(layout), complex_dtype(x.dtype()));
  record(y, {x}, [](const Tensor& grad) { return view_as_real(grad); });
  return y;
}

Tensor real(const Tensor& x) {
  const Op op("real");
  return is_complex(x.dtype()) ? select(view_as_real(x), -1, 0) : x;
}

Tensor imag(const Tensor& x) {
  const Op op("imag");
  return select(view_as_real(x), -1, 1);
}

Tensor complex(const Tensor& real, const Tensor& imag) {
  const Op op("complex");
  check_parts(real, imag);
  const Shape shape = broadcast_shapes(real.shape(), imag.shape());
  Tensor y = allocate(shape, result_strides(shape, {real, imag}), complex_dtype(real.dtype()),
                      real.device());
  {
    const NoGrad no_grad;
    launch(kernel::Copy{}, {wick::real(y)}, {real});
    launch(kernel::Copy{}, {wick::imag(y)}, {imag});
  }
  record(y, {real, imag}, [](const Tensor& grad, const Needs& /*needs*/) {
    return Gradients{wick::real(grad), wick::imag(grad)};
  });
  return y;
}

Tensor polar(const Tensor& abs, const Tensor& angle) {
  const Op op("polar");
  check_parts(abs, angle);
  return complex(abs * cos(angle), abs * sin(angle));
}

Tensor angle(const Tensor& x) {
  const Op op("angle");
  const DType dtype = at_least_float(x.dtype());
  Tensor y = map(kNoTensor, Formula::Angle, dtype, real_dtype(dtype), {x});
  record(y, {x}, save(x), [](const Tensor& grad, const Tensor& x) {
    if (!is_complex(x.dtype())) return zeros_like(grad);
    return grad * std::complex(0.0, 1.0) * x / square(size_or_one(x));
  });
  return y;
}

WICK_UNARY_OP(sgn, Inputs) {
  Tensor y = map(out, is_complex(x.dtype()) ? Formula::Sgn : Formula::Sign, {x});
  record(y, {x}, save(x, y), [](const Tensor& grad, const Tensor& x, const Tensor& y) {
    if (!is_complex(x.dtype())) return zeros_like(grad);
    // Only the component of the gradient that is tangent to the unit circle counts.
    return where(x == 0, 0, (grad - square(y) * conj(grad)) / (2 * size_or_one(x)));
  });
  return y;
}

}  // namespace wick
