// The little arithmetic that the engine needs. It is declared here and defined among the ops, so
// that this folder knows none of them. All of it is recorded while recording is on.
#pragma once

#include "autograd/node.hpp"

namespace wick::autograd {

/// A tensor like `output`, filled with `value`.
Tensor filled_like(const Output& output, double value);

/// Sums away broadcast dimensions, and casts and moves, to match `output`.
Tensor conform(Tensor gradient, const Output& output);

/// Returns a + b, in the memory of either one if nothing else refers to it.
Tensor sum_of(Tensor a, Tensor b);
void add_to(const Tensor& total, const Tensor& term);

/// Returns the sum of one or more parts in new memory, with distinct rows in ascending order. The
/// functions below take such rows.
Rows coalesced(const std::vector<Rows>& parts);
Rows zeroed(const Rows& rows);
Rows without_rows(const Rows& rows);
Tensor dense_of(const Rows& rows, const Shape& strides);
/// Whether `dense` has these rows, and zeros elsewhere.
bool holds(const Tensor& dense, const Rows& rows);
void copy_rows(const Tensor& dense, const Rows& rows);
void add_to(const Tensor& total, const Rows& rows);

/// Returns `x` if nothing else refers to its memory, and otherwise a copy.
Tensor writable(Tensor&& x);

/// Returns `x` if nothing else refers to its memory and it has these strides, and otherwise a copy
/// with these strides.
Tensor take_or_copy(Tensor&& x, const Shape& strides);

/// Where a tensor lies in its storage. A view may be complex while its base is real, or the
/// reverse.
struct Region {
  explicit Region(const TensorImpl& x) : layout(x.layout), dtype(x.dtype) {}
  Region(Layout layout, DType dtype) : layout(std::move(layout)), dtype(dtype) {}

  Layout layout;
  DType dtype;
};

/// The gradient of a base, from that of one view of it. Either may overlap itself, and the view may
/// reach outside the base.
Tensor gradient_of_base(const Tensor& grad, const Region& base, const Region& view);

/// For an in-place write through a view: splits the gradient of the new base into that of the old
/// base and that of the values written.
Gradients gradients_of_write(const Tensor& grad, const Region& base, const Region& view);

}  // namespace wick::autograd
