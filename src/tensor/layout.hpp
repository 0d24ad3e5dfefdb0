// Stride order, density and overlap of tensors in memory.
#pragma once

#include <optional>

#include "tensor/impl.hpp"

namespace wick {

/// Dense strides for a result of `shape`, in the stride order of the inputs that broadcast to it.
/// Where they disagree, the first decides.
Shape result_strides(const Shape& shape, Tensors inputs);

/// Dense strides with dimension 1 innermost.
Shape channels_last_strides(const Shape& shape);

/// Whether `x` has these strides, ignoring dimensions of size 1. An empty tensor has any strides.
bool has_strides(const Tensor& x, const Shape& strides);

/// Whether the elements fill a range of memory without gaps or overlap, in any stride order.
bool is_dense(const Tensor& x);

/// Whether both are the same elements of one storage, in the same places.
bool is_same_view(const Tensor& a, const Tensor& b);

/// A dimension whose stride is less than `reach`, the extent of the dimensions inside it.
struct Overlap {
  int64_t dim;
  int64_t reach;
};

/// Finds the innermost such dimension, if there is one.
std::optional<Overlap> first_overlap(const Layout& layout);

/// False only if each element surely has an address of its own.
inline bool may_overlap_itself(const Layout& layout) { return first_overlap(layout).has_value(); }

/// Whether `part` starts no earlier in memory than `whole`, and ends no later.
bool lies_within(const TensorImpl& part, const TensorImpl& whole);

/// Whether writing `output` element by element could overwrite values of `input` that are still to
/// be read.
bool may_interfere(const Tensor& output, const Tensor& input);

/// The strides with which `x` can be viewed as `shape` without a copy, if there are any.
std::optional<Shape> view_strides(const Tensor& x, const Shape& shape);

}  // namespace wick
