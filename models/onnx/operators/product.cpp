#include "models/onnx/operators/axes.hpp"
#include "models/onnx/operators/fused.hpp"
#include "models/transformer/parts.hpp"

namespace wick::onnx {
namespace {

/// At a beta of 0, the addend is not read, so its NaNs do not count.
OptionalTensor addend(const Call& c) { return c.real("beta", 1) == 0 ? Tensor() : c.optional(2); }

Tensor factor(const Call& c, std::size_t input) {
  const bool transposed = c.flag(input == 0 ? "transA" : "transB") && c[input].dim() > 1;
  return transposed ? c[input].mT() : c[input];
}

Tensor scaled_product(const Call& c) {
  const Tensor y = as_float(matmul(factor(c, 0), factor(c, 1))) * c.real("alpha", 1);
  const Tensor added = addend(c);
  return typed_like(added.defined() ? y + as_float(added) * c.real("beta", 1) : y, c[0]);
}

Tensor general_product(const Call& c) {
  check_rank(c[0], 1, kMaxRank, "the first factor");
  check_rank(c[1], 2, 2, "the second factor");
  const Tensor added = addend(c);
  if (c.real("alpha", 1) != 1 || (added.defined() && c.real("beta", 1) != 1))
    return in_float32<scaled_product>(c);
  return linear(factor(c, 0), factor(c, 1).t(), {added});
}

/// The weight is a matrix, and the bias a vector with a number for each of its columns.
Tensor fused_linear(const Call& c) {
  const Tensor x = c[kInput];
  const Tensor weight = c.flag("transB") ? c[kWeight] : c[kWeight].t();
  const Tensor residual = c.optional(kResidual);
  if (can_fuse_residual(residual, joined({sizes_of(x, 0, x.dim() - 1), {weight.size(0)}}),
                        x.dtype()))
    return linear(x, weight, {c.optional(kBias), residual, activation_of(c)});
  return apply_epilogue(linear(x, weight, {c.optional(kBias)}), c);
}

Tensor contraction(const Call& c) {
  return typed_like(einsum(c.attribute<std::string>("equation"), c.all()), c[0]);
}

/// The layer of a mixture of experts. The tokens are sorted by expert, so each takes one product.
Tensor grouped_product(const Call& c) {
  const Tensor x = c[0];
  check_rank(x, 2, 2, "the input");
  check_rank(c[1], 3, 3, "the weights");
  check_rank(c[2], 2, 2, "group_indices");
  check_count(c[2].size(0), x.size(0), "group_indices");
  const Tensor weights = c.flag("transB") ? c[1] : c[1].mT();
  const Shape result = joined({c[2].shape(), {weights.size(1)}});
  if (c[2].numel() == 0) return zeros(result, {x.dtype(), x.device()});
  const auto [experts, order] = sort(c[2].flatten());
  const UniqueValues used = unique_consecutive(experts, {}, {.return_counts = true});
  const Shape groups = used.values.to_vector<int64_t>();
  if (groups[0] < 0) fail(ErrorKind::Index, "the group {} is negative", groups[0]);
  std::vector<Tensor> parts =
      x.index_select(0, quotient(order, tensor(result[1], {.device = x.device()})))
          .split_with_sizes(used.counts.to_vector<int64_t>());
  for (std::size_t i = 0; i < parts.size(); ++i)
    parts[i] = linear(parts[i], weights[groups[i]], {c.has(3) ? c[3][groups[i]] : Tensor()});
  return cat(parts).index_select(0, argsort(order)).view(result);
}

/// What com.microsoft's FusedMatMul does to an operand. With `batch`, its rows are the first axis.
Tensor transposed_operand(const Call& c) {
  if (c[0].dim() < 2) return c[0];
  const Tensor x = c.flag("batch") ? c[0].movedim(0, -2) : c[0];
  return c.flag("matrices") ? x.mT() : x;
}

}  // namespace

Tensor apply_epilogue(Tensor y, const Call& c) {
  if (c.has(kResidual)) y = y + c[kResidual];
  return models::activated(y, activation_of(c));
}

Operators product_operators() {
  return folding({
      {"MatMul", 2, "", [](const Call& c) { return matmul(c[0], c[1]); }},
      {"Gemm", 3, "alpha beta transA transB", general_product},
      {"Einsum", kAnyNumber, "equation", in_float32<contraction>},
      {"GroupedMatMul", 4, "transB", grouped_product},
      {"wick.TransposeOperand", 1, "batch matrices", transposed_operand},
      {"FusedLinear", kAnyNumber, "", fused_linear},
  });
}

}  // namespace wick::onnx
