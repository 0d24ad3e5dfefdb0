// Arithmetic on row-sparse gradients, for the engine and for users.
#include "autograd/primitives.hpp"
#include "ops/positions.hpp"

namespace wick {
namespace autograd {

Rows coalesced(const std::vector<Rows>& parts) {
  const auto joined = [&](Tensor Rows::* member) {
    std::vector<Tensor> all;
    for (const Rows& part : parts) all.push_back(part.*member);
    return all.size() == 1 ? all[0] : cat(all);
  };
  const Tensor terms = widened(joined(&Rows::values));
  const UniqueValues rows = unique(joined(&Rows::indices), {}, {.return_inverse = true});
  const Tensor sums = zeros_for({rows.values.numel(), terms.size(1)}, terms);
  index_add_(sums, 0, rows.inverse, terms);
  return {parts[0].height, rows.values, to(sums, parts[0].values.dtype())};
}

Rows zeroed(const Rows& rows) { return {rows.height, rows.indices, zeros_like(rows.values)}; }

Rows without_rows(const Rows& rows) {
  return {rows.height, zeros_for({0}, rows.indices),
          zeros_for({0, rows.values.size(1)}, rows.values)};
}

Tensor dense_of(const Rows& rows, const Shape& strides) {
  const Tensor& values = rows.values;
  Tensor dense =
      zero_(allocate({rows.height, values.size(1)}, strides, values.dtype(), values.device()));
  copy_rows(dense, rows);
  return dense;
}

bool holds(const Tensor& dense, const Rows& rows) {
  return equal(dense, dense_of(rows, dense.strides()));
}

void copy_rows(const Tensor& dense, const Rows& rows) {
  const NoGrad no_grad;
  index_copy_(dense, 0, rows.indices, rows.values);
}

void add_to(const Tensor& total, const Rows& rows) {
  index_add_(total, 0, rows.indices, rows.values);
}

}  // namespace autograd

bool has_sparse_grad(const Tensor& x) {
  const Op op("has_sparse_grad");
  return autograd::gradient_rows(x).has_value();
}

SparseRows sparse_grad(const Tensor& x) {
  const Op op("sparse_grad");
  const std::optional<autograd::Rows> rows = autograd::gradient_rows(x);
  if (!rows) {
    fail(ErrorKind::Autograd, "the tensor has {} gradient: check has_sparse_grad first",
         x.grad().defined() ? "a dense" : "no");
  }
  return {clone(rows->indices), clone(rows->values)};
}

}  // namespace wick
