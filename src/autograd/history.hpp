// Links tensors to the autograd graph, and updates those links for views and in-place ops.
#pragma once

#include "autograd/node.hpp"

namespace wick::autograd {

/// Returns the graph edge that receives the gradient of `x`. Its node is null if `x` does not
/// require a gradient.
Edge edge_of(const Tensor& x);
void set_edge(const Tensor& x, Edge edge);

/// Returns the sink, which accumulates the `grad` of `x`, or null if none has been created.
Sink* existing_sink(const Tensor& x);
/// Throws if the last backward pass into `x` failed, which leaves its gradient incomplete.
void check_gradient_is_whole(const Tensor& x);
/// Returns the `grad` of `x` if it is row-sparse. It throws where `grad` would.
std::optional<Rows> gradient_rows(const Tensor& x);

/// Creates a view of `x` whose history follows in-place changes to its base. The caller records the
/// view's gradient.
Tensor make_view(const Tensor& x, Layout layout, std::optional<DType> dtype = {});

/// Whether autograd must record an in-place write to `x` that is computed from `sources`. It throws
/// if the write cannot be differentiated.
bool tracks_write(const Tensor& x, Tensors sources);

/// Completes a recorded in-place write: `x` takes over the history of its alias `written`.
void rewrite_history(const Tensor& x, const Tensor& written);

/// Gives `x` the layout and the history of `view`, which was just made of it.
void replace_layout(const Tensor& x, const Tensor& view);

/// Gives a leaf the storage and layout of `values`. It keeps its identity, its hooks and
/// `requires_grad`, and takes `gradient` as its `grad`.
void replace_values(const Tensor& leaf, const Tensor& values, const Tensor& gradient);

}  // namespace wick::autograd
