// The link from a tensor to the graph, and how views and writes change it.
#pragma once

#include "autograd/node.hpp"

namespace wick::autograd {

/// Where the gradient of `x` goes. It has no node if `x` needs none.
Edge edge_of(const Tensor& x);
void set_edge(const Tensor& x, Edge edge);

/// What holds the `grad` of `x`. It is null if `x` has never had a use for one.
Sink* existing_sink(const Tensor& x);
/// Throws if the last backward into `x` has failed.
void check_gradient_is_whole(const Tensor& x);

/// A view of `x` that shares the fate of its base under writes. The caller records its gradient.
Tensor make_view(const Tensor& x, Layout layout, std::optional<DType> dtype = {});

/// Whether a write to `x`, computed from `sources`, must be recorded. It throws if the write cannot
/// be differentiated.
bool tracks_write(const Tensor& x, Tensors sources);

/// After a tracked write: `x` now holds `written`, an alias of it that has the new history.
void rewrite_history(const Tensor& x, const Tensor& written);

/// Gives `x` the layout and the history of `view`, which was just made of it.
void replace_layout(const Tensor& x, const Tensor& view);

/// Gives a leaf the storage and layout of `values`. It keeps its identity, its hooks and
/// `requires_grad`, and takes `gradient` as its `grad`.
void replace_values(const Tensor& leaf, const Tensor& values, const Tensor& gradient);

}  // namespace wick::autograd
