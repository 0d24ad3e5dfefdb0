#include <algorithm>

#include "autograd/history.hpp"
#include "ops/dimensions.hpp"
#include "ops/slicing.hpp"

namespace wick {
namespace {

using autograd::make_view;

/// Infers the size that `shape` gives as -1, if any, and checks that it holds `count` elements.
Shape resolved(Shape shape, int64_t count) {
  const Shape given = shape;
  int64_t* open = std::ranges::find(shape, -1);
  if (std::count(open, shape.end(), -1) > 1)
    fail(ErrorKind::Shape, "only one size in {} can be -1", given);
  if (open != shape.end()) {
    *open = 1;
    if (shape.numel() == 0)
      fail(ErrorKind::Shape, "the -1 in {} could be any size, beside a 0", given);
    *open = count / shape.numel();
  }
  if (shape.numel() != count)
    fail(ErrorKind::Shape, "the shape {} cannot hold {} elements", given, count);
  return shape;
}

/// A view of the same elements in the same order.
Tensor reshaped(const Tensor& x, Shape shape, Shape strides) {
  Tensor y = make_view(x, {std::move(shape), std::move(strides), x.storage_offset()});
  record(y, {x}, [shape = x.shape()](const Tensor& grad) { return reshape(grad, shape); });
  record_rearrangement(y, [shape = y.shape()](const Tensor& total) {
    return view_strides(total, shape) ? view(total, shape) : Tensor();
  });
  return y;
}

}  // namespace

Tensor view(const Tensor& x, const Shape& shape) {
  const Op op("view");
  Shape sizes = resolved(shape, x.numel());
  std::optional<Shape> strides = view_strides(x, sizes);
  if (!strides) {
    const bool is_channels_last = x.dim() > 2 && has_strides(x, channels_last_strides(x.shape()));
    fail(ErrorKind::Shape,
         "{} cannot be seen as {} without a copy, because its strides are {}{}: use reshape",
         x.shape(), sizes, x.strides(),
         is_channels_last ? " (channels-last, as convolutions return)" : "");
  }
  return reshaped(x, std::move(sizes), std::move(*strides));
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  const Op op("reshape");
  const Shape sizes = resolved(shape, x.numel());
  if (std::optional<Shape> strides = view_strides(x, sizes))
    return reshaped(x, sizes, std::move(*strides));
  return reshaped(contiguous(x), sizes, contiguous_strides(sizes));
}

Tensor flatten(const Tensor& x, int64_t start_dim, int64_t end_dim) {
  const Op op("flatten");
  const int64_t first = wrap_dim(start_dim, x.dim());
  const int64_t last = wrap_dim(end_dim, x.dim());
  if (first > last)
    fail(ErrorKind::Value, "start_dim {} comes after end_dim {}", start_dim, end_dim);
  if (x.dim() == 0) return reshape(x, {1});
  const Shape merged = Sizes(x.shape()).subspan(first, last + 1 - first);
  return reshape(x, spliced(x.shape(), first, last + 1, {merged.numel()}));
}

Tensor unflatten(const Tensor& x, int64_t dim, const Shape& sizes) {
  const Op op("unflatten");
  if (sizes.empty()) fail(ErrorKind::Value, "there must be at least one size");
  const Shape parts = resolved(sizes, x.size(dim));
  dim = wrap_dim(dim, x.dim());
  return view(x, spliced(x.shape(), dim, dim + 1, parts));
}

Tensor squeeze(const Tensor& x) {
  const Op op("squeeze");
  return squeeze(x, identity_order(x.dim()));
}

Tensor squeeze(const Tensor& x, const Ints& dim) {
  const Op op("squeeze");
  const Shape dims = distinct_dims(dim, x.dim());
  Shape shape;
  Shape strides;
  for (int64_t i = 0; i < x.dim(); ++i) {
    if (x.shape()[i] == 1 && std::ranges::count(dims, i) > 0) continue;
    shape.push_back(x.shape()[i]);
    strides.push_back(x.strides()[i]);
  }
  return reshaped(x, std::move(shape), std::move(strides));
}

Tensor unsqueeze(const Tensor& x, int64_t dim) {
  const Op op("unsqueeze");
  dim = wrap_dim(dim, x.dim() + 1);
  const int64_t stride = dim < x.dim() ? checked_mul(x.shape()[dim], x.strides()[dim]) : 1;
  return reshaped(x, spliced(x.shape(), dim, dim, {1}), spliced(x.strides(), dim, dim, {stride}));
}

Tensor permute(const Tensor& x, const Ints& dims) {
  const Op op("permute");
  if (std::ssize(dims) != x.dim())
    fail(ErrorKind::Shape, "{} is no order for the {} dimensions of {}", dims, x.dim(), x.shape());
  const Shape order = distinct_dims(dims, x.dim());
  Layout layout = impl(x).layout;
  Shape inverse = order;
  for (int64_t i = 0; i < x.dim(); ++i) {
    layout.shape[i] = x.shape()[order[i]];
    layout.strides[i] = x.strides()[order[i]];
    inverse[order[i]] = i;
  }
  Tensor y = make_view(x, std::move(layout));
  record(y, {x}, [inverse](const Tensor& grad) { return permute(grad, inverse); });
  record_rearrangement(y, [order](const Tensor& total) { return permute(total, order); });
  return y;
}

Tensor transpose(const Tensor& x, int64_t dim0, int64_t dim1) {
  const Op op("transpose");
  dim0 = wrap_dim(dim0, x.dim());
  dim1 = wrap_dim(dim1, x.dim());
  Shape order = identity_order(x.dim());
  if (dim0 != dim1) std::swap(order[dim0], order[dim1]);
  return permute(x, order);
}

Tensor t(const Tensor& x) {
  const Op op("t");
  if (x.dim() > 2)
    fail(ErrorKind::Shape, "{} has more than 2 dimensions: use transpose or mT", x.shape());
  return transpose(x, 0, -1);
}

Tensor mT(const Tensor& x) {
  const Op op("mT");
  if (x.dim() < 2) fail(ErrorKind::Shape, "{} has fewer than 2 dimensions", x.shape());
  return transpose(x, -2, -1);
}

Tensor mH(const Tensor& x) {
  const Op op("mH");
  return mT(conj(x));
}

Tensor movedim(const Tensor& x, const Ints& source, const Ints& destination) {
  const Op op("movedim");
  if (source.size() != destination.size())
    fail(ErrorKind::Value, "{} and {} are not equally long", source, destination);
  const Shape from = distinct_dims(source, x.dim());
  const Shape places = distinct_dims(destination, x.dim());
  Shape order;
  for (int64_t place = 0, staying = 0; place < x.dim(); ++place) {
    const int64_t* moved = std::ranges::find(places, place);
    while (std::ranges::count(from, staying) > 0) ++staying;
    order.push_back(moved != places.end() ? from[moved - places.begin()] : staying++);
  }
  return permute(x, order);
}

Tensor expand(const Tensor& x, const Shape& shape) {
  const Op op("expand");
  const int64_t added = std::ssize(shape) - x.dim();
  Layout layout{shape, Shape::filled(std::ssize(shape), 0), x.storage_offset()};
  for (int64_t dim = 0; added >= 0 && dim < x.dim(); ++dim) {
    int64_t& size = layout.shape[added + dim];
    if (size == -1) size = x.shape()[dim];
    if (size == x.shape()[dim]) layout.strides[added + dim] = x.strides()[dim];
  }
  if (!broadcasts_to(x.shape(), layout.shape)) {
    fail(ErrorKind::Shape, "cannot expand {} to {}: only a size of 1 can change", x.shape(), shape);
  }
  Tensor y = make_view(x, std::move(layout));
  record_identity(y, x);
  return y;
}

Tensor expand_as(const Tensor& x, const Tensor& other) {
  const Op op("expand_as");
  return expand(x, other.shape());
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  const Op op("broadcast_to");
  return expand(x, shape);
}

std::vector<Tensor> broadcast_tensors(const std::vector<Tensor>& tensors) {
  const Op op("broadcast_tensors");
  Shape shape;
  for (const Tensor& x : tensors) shape = broadcast_shapes(shape, x.shape());
  std::vector<Tensor> views;
  for (const Tensor& x : tensors) views.push_back(expand(x, shape));
  return views;
}

std::vector<Tensor> meshgrid(const std::vector<Tensor>& tensors, const MeshgridOptions& options) {
  const Op op("meshgrid");
  if (tensors.empty()) fail(ErrorKind::Value, "there must be at least one tensor");
  Shape dims = identity_order(std::ssize(tensors));
  if (options.indexing == Indexing::XY && dims.size() > 1) std::swap(dims[0], dims[1]);
  std::vector<Tensor> lines;
  for (const Tensor& x : tensors) {
    if (x.dim() > 1)
      fail(ErrorKind::Shape, "tensor {} must be 0-d or 1-d, not {}", lines.size(), x.shape());
    check_dtype(x, tensors[0].dtype(), "each tensor, like the first,");
    if (x.device() != tensors[0].device()) {
      fail(ErrorKind::Device, "the tensors are on different devices: {} and {}",
           tensors[0].device(), x.device());
    }
    lines.push_back(lying_along(x, dims[lines.size()], std::ssize(dims)));
  }
  return broadcast_tensors(lines);
}

std::vector<Tensor> tensor_split(const Tensor& x, int64_t sections, int64_t dim) {
  const Op op("tensor_split");
  if (sections < 1)
    fail(ErrorKind::Value, "the number of sections must be positive, not {}", sections);
  Shape lengths = equal_pieces(sections, x.size(dim) / sections);
  for (int64_t i = 0; i < x.size(dim) % sections; ++i) ++lengths[i];
  return split_with_sizes(x, lengths, dim);
}

std::vector<Tensor> tensor_split_indices(const Tensor& x, const Ints& indices, int64_t dim) {
  const Op op("tensor_split_indices");
  const int64_t size = x.size(dim);
  Shape starts{0};
  Shape lengths;
  for (const int64_t index : with_sizes(indices, {size})) {
    const int64_t cut = std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
    lengths.push_back(std::max<int64_t>(cut - starts.back(), 0));
    starts.push_back(cut);
  }
  if (std::ranges::is_sorted(starts)) return split_with_sizes(x, lengths, dim);
  // Indices that decrease make the pieces overlap, so each piece needs its own autograd node.
  std::vector<Tensor> pieces;
  for (std::size_t i = 0; i < lengths.size(); ++i)
    pieces.push_back(narrow(x, dim, starts[i], lengths[i]));
  return pieces;
}

Tensor detach(const Tensor& x) {
  const Op op("detach");
  return alias(x);
}

Tensor view_as(const Tensor& x, const Tensor& other) {
  const Op op("view_as");
  return view(x, other.shape());
}

Tensor reshape_as(const Tensor& x, const Tensor& other) {
  const Op op("reshape_as");
  return reshape(x, other.shape());
}

}  // namespace wick
