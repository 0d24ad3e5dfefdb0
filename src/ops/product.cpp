// Matmul and the linear layer, on the GEMM kernel. `linear` fuses its bias, residual and activation
// into the kernel's epilogue.
#include "ops/product.hpp"

#include "ops/activation.hpp"
#include "ops/dimensions.hpp"
#include "ops/reduction.hpp"

namespace wick {
namespace {

/// Up to this many multiply-adds, the CPU's plain loop for complex numbers ends before the operands
/// of a real product would be ready.
constexpr int64_t kSmallComplexProduct = 4096;

/// Converts each matrix of a batch, but only once where the batch is broadcast.
Tensor each_distinct_matrix(const Tensor& x, Tensor (*convert)(const Tensor&)) {
  Tensor distinct = x;
  for (int64_t dim = 0; dim + 2 < x.dim(); ++dim) {
    if (x.stride(dim) == 0) distinct = narrow(distinct, dim, 0, 1);
  }
  return expand(convert(distinct), with_sizes(leading(x, 2), {-1, -1}));
}

/// Computes a complex product as a real one. Each element p + qi of `b` becomes the block
/// [[p, q], [-q, p]], and the pairs of `a` and of `y` lie along their rows.
void multiply_as_real(const Tensor& y, const Tensor& a, const Tensor& b) {
  const NoGrad no_grad;
  const auto pairs = [](const Tensor& x) { return flatten(view_as_real(contiguous(x)), -2); };
  const auto blocks = [](const Tensor& x) {
    const Tensor rows = contiguous(stack({x, complex(-imag(x), real(x))}, -2));
    return flatten(flatten(view_as_real(rows), -2), -3, -2);
  };
  launch(kernel::Gemm{}, {pairs(y)},
         {each_distinct_matrix(a, pairs), each_distinct_matrix(b, blocks)});
}

/// Multiplies two batches of matrices that have the same leading sizes.
Tensor multiply(const Tensor& a, const Tensor& b) {
  const int64_t rows = a.size(-2);
  const int64_t columns = b.size(-1);
  Tensor y = allocate(with_sizes(leading(a, 2), {rows, columns}), a.dtype(), a.device());
  if (is_complex(a.dtype()) && a.device().is_cpu() && columns > 0 &&
      a.numel() > kSmallComplexProduct / columns) {
    multiply_as_real(y, a, b);
  } else if (columns == 1 && rows > 1) {
    // A result of one column would leave most SIMD lanes idle. Its transpose is one row in the same
    // memory, so that is computed instead.
    const NoGrad no_grad;
    launch(kernel::Gemm{}, {mT(y)}, {mT(b), mT(a)});
  } else {
    launch(kernel::Gemm{}, {y}, {a, b});
  }
  // A transposed operand is usually a view of a weight, whose gradient should come out
  // untransposed.
  const bool transposed = b.stride(-2) == 1 && b.stride(-1) != 1;
  record(y, {a, b}, save(for_gradient_of(b, a), for_gradient_of(a, b)),
         [transposed](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b) {
           Gradients grads(2);
           if (needs[0]) grads[0] = multiply(grad, mT(conj(b)));
           if (needs[1])
             grads[1] = transposed ? mT(multiply(mT(grad), conj(a))) : multiply(mT(conj(a)), grad);
           return grads;
         });
  return y;
}

void check_ranks(const Tensor& a, const Tensor& b, int64_t rank) {
  if (a.dim() != rank || b.dim() != rank) {
    fail(ErrorKind::Shape,
         "both tensors must be {}-d, but they are {} and {}: matmul takes any rank", rank,
         a.shape(), b.shape());
  }
}

}  // namespace

void check_linear(const Tensor& x, const Shape& weight, DType dtype, const LinearOptions& options) {
  if (x.dim() < 1 || weight.empty() || weight.size() > 2) {
    fail(ErrorKind::Shape, "cannot apply a weight of {} to {}: expected [out, in] and [..., in]",
         weight, x.shape());
  }
  if (x.size(-1) != weight.back()) {
    fail(ErrorKind::Shape, "the input {} has {} features, but the weight {} takes {}", x.shape(),
         x.size(-1), weight, weight.back());
  }
  check_dtype(x, dtype, "the input, like the weight,");
  Shape shape = leading(x, 1);
  if (weight.size() == 2) shape.push_back(weight[0]);
  if (options.bias.defined()) {
    check_dtype(options.bias, dtype, "the bias, like the weight,");
    if (!broadcasts_to(options.bias.shape(), shape)) {
      fail(ErrorKind::Shape, "a bias of {} does not fit a result of {}", options.bias.shape(),
           shape);
    }
  }
  if (options.residual.defined()) {
    check_dtype(options.residual, dtype, "the residual, like the weight,");
    check_shape(options.residual, shape, "the residual, like the result,");
  }
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  const Op op("matmul");
  WICK_AUTOCAST(matmul, a, b);
  if (a.dim() == 0 || b.dim() == 0) {
    fail(ErrorKind::Shape, "cannot multiply {} by {}: each needs a dimension, or use mul",
         a.shape(), b.shape());
  }
  const int64_t inner = b.size(b.dim() == 1 ? 0 : -2);
  if (a.size(-1) != inner) {
    fail(ErrorKind::Shape, "cannot multiply {} by {}: the inner sizes {} and {} differ", a.shape(),
         b.shape(), a.size(-1), inner);
  }
  if (a.dtype() != b.dtype())
    fail(ErrorKind::DType, "cannot multiply {} by {}: cast one of them", a.dtype(), b.dtype());

  if (b.dim() == 1) return squeeze(matmul(a, unsqueeze(b, 1)), -1);
  if (a.dim() == 1) return squeeze(matmul(unsqueeze(a, 0), b), -2);
  if (a.dim() == 2 && b.dim() == 2) return multiply(a, b);
  if (b.dim() == 2) return view(multiply(as_rows(a), b), with_sizes(leading(a, 1), {b.size(1)}));
  const Shape batch = broadcast_shapes(leading(a, 2), leading(b, 2));
  return multiply(expand(a, with_sizes(batch, {-1, -1})), expand(b, with_sizes(batch, {-1, -1})));
}

Tensor mm(const Tensor& a, const Tensor& b) {
  const Op op("mm");
  WICK_AUTOCAST(mm, a, b);
  check_ranks(a, b, 2);
  return matmul(a, b);
}

Tensor bmm(const Tensor& a, const Tensor& b) {
  const Op op("bmm");
  WICK_AUTOCAST(bmm, a, b);
  check_ranks(a, b, 3);
  if (a.size(0) != b.size(0))
    fail(ErrorKind::Shape, "the batches of {} and {} are not equally long", a.shape(), b.shape());
  return matmul(a, b);
}

Tensor dot(const Tensor& a, const Tensor& b) {
  const Op op("dot");
  WICK_AUTOCAST(dot, a, b);
  check_ranks(a, b, 1);
  // A reduction can share one long sum among the CPU's threads, which a matrix product cannot.
  if (a.device().is_cpu() && is_floating_point(a.dtype()) && a.dtype() == b.dtype() &&
      a.shape() == b.shape())
    return to(sum_of_products(a, b, 0), a.dtype());
  return matmul(a, b);
}

Tensor linear(const Tensor& x, const Tensor& weight, const LinearOptions& options) {
  const Op op("linear");
  WICK_AUTOCAST(linear, x, weight, options);
  check_linear(x, weight.shape(), weight.dtype(), options);
  const auto& [bias, residual, activation] = options;
  if (weight.dim() == 1 || !is_floating_point(x.dtype()) ||
      (bias.defined() && bias.shape() != Shape{weight.size(0)})) {
    Tensor y = matmul(x, t(weight));
    if (bias.defined()) y = y + bias;
    return activate(kNoTensor, residual.defined() ? y + residual : y, activation);
  }
  if (!can_fuse(activation, is_recorded({x, weight, bias, residual}))) {
    return activate(kNoTensor, linear(x, weight, {bias, residual}), activation);
  }

  Tensor y = allocate(with_sizes(leading(x, 1), {weight.size(0)}), x.dtype(), x.device());
  {
    const NoGrad no_grad;
    launch(kernel::Gemm{epilogue_of(activation), true}, {as_rows(y)},
           {as_rows(x), t(weight), packed(bias), packed(residual)});
  }
  record(y, {x, weight, bias, residual},
         save(for_gradient_of(weight, x), for_gradient_of(x, weight),
              activation != Activation::None ? y : kNoTensor),
         [applied = activation](const Tensor& grad, const Needs& needs, const Tensor& x,
                                const Tensor& weight, const Tensor& y) {
           const Tensor inner = incoming_gradient(grad, y, applied);
           return Gradients{needs[0] ? matmul(inner, weight) : Tensor(),
                            needs[1] ? multiply(t(as_rows(inner)), as_rows(x)) : Tensor(), inner,
                            inner};
         });
  return y;
}

Tensor activated_linear(const Tensor& x, Activation activation, const Tensor& weight,
                        const OptionalTensor& bias) {
  const Op op("linear");
  const auto composed = [&] { return linear(activate(kNoTensor, x, activation), weight, {bias}); };
  if (weight.dim() != 2 || !is_floating_point(x.dtype()) || thread_state().autocasts())
    return composed();
  Tensor y = [&] {
    const NoGrad no_grad;
    return composed();
  }();
  record(
      y, {x, weight, bias}, save(x, for_gradient_of(x, weight)),
      [activation](const Tensor& grad, const Needs& needs, const Tensor& x, const Tensor& weight) {
        Gradients grads{{}, {}, grad};
        if (needs[1])
          grads[1] = multiply(t(as_rows(grad)), as_rows(activate(kNoTensor, x, activation)));
        if (needs[0]) grads[0] = incoming_gradient(matmul(grad, weight), x, activation);
        return grads;
      });
  return y;
}

}  // namespace wick
