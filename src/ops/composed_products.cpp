// The matrix and vector products that are composed from `matmul` or `mul`.
#include "ops/dimensions.hpp"
#include "ops/elementwise.hpp"
#include "ops/reduction.hpp"

namespace wick {
namespace {

using Product = Tensor (*)(const Tensor&, const Tensor&);

Tensor scaled(const Tensor& x, const Scalar& factor) {
  return equals(factor, 1) ? x : x * scalar_tensor(factor, x.dtype());
}

Tensor add_product(Product product, const Tensor& x, const Tensor& a, const Tensor& b,
                   const AddProductOptions& options) {
  check_dtype(x, a.dtype(), "the input, like the factors,");
  check_dtype(b, a.dtype(), "the second factor, like the first,");
  check_fits(options.beta, x.dtype());
  check_fits(options.alpha, x.dtype());
  // The CPU multiplies half floats in float32 anyway, so there the product need not be rounded.
  const Tensor term = a.device().is_cpu() ? product(widened_if_half(a), widened_if_half(b))
                                          : widened_if_half(product(a, b));
  if (!broadcasts_to(x.shape(), term.shape()))
    fail(ErrorKind::Shape, "an input of {} does not fit a product of {}", x.shape(), term.shape());
  Tensor start;
  if (equals(options.beta, 0)) {
    start = zeros({}, {term.dtype(), x.device()});
    record_constant(start, x);
  } else {
    start = scaled(widened_if_half(x), options.beta);
  }
  return to(start + scaled(term, options.alpha), x.dtype());
}

/// The sum of a batch's products is one product, whose inner dimension runs through the batch.
Tensor summed_products(const Tensor& a, const Tensor& b) {
  if (a.dim() != 3 || b.dim() != 3 || a.size(0) != b.size(0) || a.size(2) != b.size(1)) {
    fail(ErrorKind::Shape, "the batches must be [B, M, K] and [B, K, N], not {} and {}", a.shape(),
         b.shape());
  }
  return mm(flatten(transpose(a, 0, 1), 1), flatten(b, 0, 1));
}

Tensor overwrite_whole(const Tensor& x, const Tensor& result) {
  check_shape(x, result.shape(), "the tensor, like the product,");
  return overwrite(x, result);
}

}  // namespace

Tensor mv(const Tensor& a, const Tensor& b) {
  const Op op("mv");
  WICK_AUTOCAST(mv, a, b);
  if (a.dim() != 2 || b.dim() != 1)
    fail(ErrorKind::Shape, "the tensors must be a matrix and a vector, not {} and {}", a.shape(),
         b.shape());
  return matmul(a, b);
}

Tensor addmm(const Tensor& x, const Tensor& a, const Tensor& b, const AddProductOptions& options) {
  const Op op("addmm");
  WICK_AUTOCAST(addmm, x, a, b, options);
  return add_product(mm, x, a, b, options);
}

Tensor addmm_(const Tensor& x, const Tensor& a, const Tensor& b, const AddProductOptions& options) {
  const Op op("addmm_");
  return overwrite_whole(x, addmm(x, a, b, options));
}

Tensor addmv(const Tensor& x, const Tensor& a, const Tensor& b, const AddProductOptions& options) {
  const Op op("addmv");
  WICK_AUTOCAST(addmv, x, a, b, options);
  return add_product(mv, x, a, b, options);
}

Tensor addmv_(const Tensor& x, const Tensor& a, const Tensor& b, const AddProductOptions& options) {
  const Op op("addmv_");
  return overwrite_whole(x, addmv(x, a, b, options));
}

Tensor baddbmm(const Tensor& x, const Tensor& a, const Tensor& b,
               const AddProductOptions& options) {
  const Op op("baddbmm");
  WICK_AUTOCAST(baddbmm, x, a, b, options);
  return add_product(bmm, x, a, b, options);
}

Tensor baddbmm_(const Tensor& x, const Tensor& a, const Tensor& b,
                const AddProductOptions& options) {
  const Op op("baddbmm_");
  return overwrite_whole(x, baddbmm(x, a, b, options));
}

Tensor addbmm(const Tensor& x, const Tensor& a, const Tensor& b, const AddProductOptions& options) {
  const Op op("addbmm");
  WICK_AUTOCAST(addbmm, x, a, b, options);
  return add_product(summed_products, x, a, b, options);
}

Tensor addbmm_(const Tensor& x, const Tensor& a, const Tensor& b,
               const AddProductOptions& options) {
  const Op op("addbmm_");
  return overwrite_whole(x, addbmm(x, a, b, options));
}

Tensor addr(const Tensor& x, const Tensor& a, const Tensor& b, const AddProductOptions& options) {
  const Op op("addr");
  const DType dtype = result_type({x, a, b});
  return add_product(outer, to(x, dtype), to(a, dtype), to(b, dtype), options);
}

Tensor addr_(const Tensor& x, const Tensor& a, const Tensor& b, const AddProductOptions& options) {
  const Op op("addr_");
  return overwrite_whole(x, addr(x, a, b, options));
}

Tensor inner(const Tensor& a, const Tensor& b) {
  const Op op("inner");
  WICK_AUTOCAST(inner, a, b);
  if (a.dim() == 0 || b.dim() == 0) return a * b;
  if (a.size(-1) != b.size(-1))
    fail(ErrorKind::Shape, "the last sizes of {} and {} differ", a.shape(), b.shape());
  return reshape(mm(as_rows(a), t(as_rows(b))), with_sizes(leading(a, 1), leading(b, 1)));
}

Tensor vdot(const Tensor& a, const Tensor& b) {
  const Op op("vdot");
  WICK_AUTOCAST(vdot, a, b);
  return dot(conj(a), b);
}

Tensor vecdot(const Tensor& a, const Tensor& b, int64_t dim) {
  const Op op("vecdot");
  WICK_AUTOCAST(vecdot, a, b, dim);
  check_floating_or_complex(a);
  check_dtype(b, a.dtype(), "the second tensor, like the first,");
  if (is_complex(a.dtype())) return sum(conj(a) * b, dim);
  const std::vector<Tensor> pair = broadcast_tensors({a, b});
  return to(sum_of_products(pair[0], pair[1], dim), a.dtype());
}

Tensor outer(const Tensor& a, const Tensor& b) {
  const Op op("outer");
  if (a.dim() != 1 || b.dim() != 1)
    fail(ErrorKind::Shape, "both tensors must be 1-d, not {} and {}", a.shape(), b.shape());
  return unsqueeze(a, 1) * b;
}

Tensor kron(const Tensor& a, const Tensor& b) {
  const Op op("kron");
  const int64_t rank = std::max(a.dim(), b.dim());
  const DType dtype = result_type({a, b});
  // Row-major factors give a row-major product, whose dimensions merge without a copy.
  const Tensor blocks = contiguous(raised_to_rank(to(a, dtype), rank));
  const Tensor block = contiguous(raised_to_rank(to(b, dtype), rank));
  Shape outside;
  Shape inside;
  Shape shape;
  for (int64_t dim = 0; dim < rank; ++dim) {
    outside = with_sizes(outside, {blocks.size(dim), 1});
    inside = with_sizes(inside, {1, block.size(dim)});
    shape.push_back(checked_mul(blocks.size(dim), block.size(dim)));
  }
  return reshape(view(blocks, outside) * view(block, inside), shape);
}

Tensor cross(const Tensor& a, const Tensor& b, int64_t dim) {
  const Op op("cross");
  if (a.dim() != b.dim() || a.size(dim) != 3 || b.size(dim) != 3) {
    fail(ErrorKind::Shape,
         "{} and {} must have as many dimensions, and a size of 3 in dimension {}", a.shape(),
         b.shape(), dim);
  }
  check_dtype(b, a.dtype(), "the second tensor, like the first,");
  const std::vector<Tensor> u = unbind(widened_if_half(a), dim);
  const std::vector<Tensor> v = unbind(widened_if_half(b), dim);
  const auto minor = [&](int i, int j) { return u[i] * v[j] - u[j] * v[i]; };
  return to(stack({minor(1, 2), minor(2, 0), minor(0, 1)}, dim), a.dtype());
}

}  // namespace wick
