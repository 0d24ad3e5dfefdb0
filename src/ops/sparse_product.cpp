// A sparse product is linear in each of its two factors. The gradient of one is a product with the
// transposed matrix, and that of the other a sampled product, so those give derivatives of any
// order.
#include "ops/sparse_product.hpp"

#include "ops/positions.hpp"

namespace wick {
namespace {

/// Multiplies by the transpose of a matrix that has `length` columns.
Tensor transposed_product(const Tensor& x, const SparsePattern& pattern, const Tensor& weights,
                          int64_t length) {
  // The sort is stable, so each sum keeps the order of its entries. Absent ones go to the end.
  const auto [rows, order] = sort(pattern.columns);
  const Tensor starts = searchsorted(rows, expand(positions_below(length + 1, x), {x.size(0), -1}));
  return sparse_product(x, {starts, rows, gather(pattern.rows, 1, order)},
                        gather(weights, 1, order));
}

/// For each entry, the dot product of its column of `x` and its row of `y`.
Tensor sampled_product(const Tensor& x, const Tensor& y, const SparsePattern& pattern) {
  Tensor sums = allocate(pattern.columns.shape(), x.dtype(), x.device());
  launch(kernel::SparseProduct{.for_weights = true}, {sums},
         {contiguous(x), contiguous(y), contiguous(pattern.rows), contiguous(pattern.columns)});
  record(sums, {x, y}, save(x, y, pattern.starts, pattern.rows, pattern.columns),
         [](const Tensor& grad, const Needs& needs, const Tensor& x, const Tensor& y,
            const Tensor& starts, const Tensor& rows, const Tensor& columns) {
           const SparsePattern pattern{starts, rows, columns};
           return Gradients{needs[0] ? transposed_product(y, pattern, grad, x.size(2)) : Tensor(),
                            needs[1] ? sparse_product(x, pattern, grad) : Tensor()};
         });
  return sums;
}

}  // namespace

SparsePattern pattern_of_taps(const Tensor& columns) {
  const Tensor numbers = positions_below(columns.size(1) + 1, columns);
  const Tensor rows = repeat_interleave(narrow(numbers, 0, 0, columns.size(1)), columns.size(2));
  return {expand(numbers * columns.size(2), {columns.size(0), -1}),
          expand(rows, {columns.size(0), -1}), flatten(columns, 1)};
}

Tensor sparse_product(const Tensor& x, const SparsePattern& pattern, const Tensor& weights) {
  Tensor y = allocate({x.size(0), x.size(1), pattern.starts.size(1) - 1, x.size(3)}, x.dtype(),
                      x.device());
  launch(kernel::SparseProduct{}, {y},
         {contiguous(x), contiguous(weights), contiguous(pattern.starts),
          contiguous(pattern.columns)});
  record(y, {x, weights},
         save(for_gradient_of(weights, x), for_gradient_of(x, weights), pattern.starts,
              pattern.rows, pattern.columns),
         [length = x.size(2)](const Tensor& grad, const Needs& needs, const Tensor& x,
                              const Tensor& weights, const Tensor& starts, const Tensor& rows,
                              const Tensor& columns) {
           const SparsePattern pattern{starts, rows, columns};
           const Tensor dy = contiguous(grad);
           return Gradients{needs[0] ? transposed_product(dy, pattern, weights, length) : Tensor(),
                            needs[1] ? sampled_product(x, dy, pattern) : Tensor()};
         });
  return y;
}

}  // namespace wick
