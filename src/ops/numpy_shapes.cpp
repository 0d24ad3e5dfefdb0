// NumPy's shorthands for views, splits, stacks and flips, which fix a rank or a dimension.
#include "ops/dimensions.hpp"
#include "ops/positions.hpp"

namespace wick {
namespace {

std::vector<Tensor> applied_to_each(Tensor (*function)(const Tensor&),
                                    const std::vector<Tensor>& tensors) {
  std::vector<Tensor> results;
  for (const Tensor& x : tensors) results.push_back(function(x));
  return results;
}

/// Returns `dim`, which `x` must have.
int64_t existing_dim(const Tensor& x, int64_t dim, int64_t least_rank) {
  if (x.dim() < least_rank)
    fail(ErrorKind::Shape, "the input must be at least {}-d, not {}", least_rank, x.shape());
  return dim;
}

int64_t horizontal_dim(const Tensor& x) { return existing_dim(x, x.dim() == 1 ? 0 : 1, 1); }

std::vector<Tensor> equal_sections(const Tensor& x, int64_t sections, int64_t dim) {
  if (sections > 0 && x.size(dim) % sections != 0) {
    fail(ErrorKind::Shape, "dimension {} of {} does not divide into {} equal sections", dim,
         x.shape(), sections);
  }
  return tensor_split(x, sections, dim);
}

}  // namespace

Tensor ravel(const Tensor& x) {
  const Op op("ravel");
  return view(contiguous(x), {x.numel()});
}

Tensor atleast_1d(const Tensor& x) {
  const Op op("atleast_1d");
  return at_least_1d(x);
}

Tensor atleast_2d(const Tensor& x) {
  const Op op("atleast_2d");
  return raised_to_rank(x, 2);
}

Tensor atleast_3d(const Tensor& x) {
  const Op op("atleast_3d");
  return x.dim() < 3 ? unsqueeze(atleast_2d(x), 2) : x;
}

std::vector<Tensor> atleast_1d(const std::vector<Tensor>& tensors) {
  const Op op("atleast_1d");
  return applied_to_each(atleast_1d, tensors);
}

std::vector<Tensor> atleast_2d(const std::vector<Tensor>& tensors) {
  const Op op("atleast_2d");
  return applied_to_each(atleast_2d, tensors);
}

std::vector<Tensor> atleast_3d(const std::vector<Tensor>& tensors) {
  const Op op("atleast_3d");
  return applied_to_each(atleast_3d, tensors);
}

std::vector<Tensor> hsplit(const Tensor& x, int64_t sections) {
  const Op op("hsplit");
  return equal_sections(x, sections, horizontal_dim(x));
}

std::vector<Tensor> hsplit_indices(const Tensor& x, const Ints& indices) {
  const Op op("hsplit_indices");
  return tensor_split_indices(x, indices, horizontal_dim(x));
}

std::vector<Tensor> vsplit(const Tensor& x, int64_t sections) {
  const Op op("vsplit");
  return equal_sections(x, sections, existing_dim(x, 0, 2));
}

std::vector<Tensor> vsplit_indices(const Tensor& x, const Ints& indices) {
  const Op op("vsplit_indices");
  return tensor_split_indices(x, indices, existing_dim(x, 0, 2));
}

std::vector<Tensor> dsplit(const Tensor& x, int64_t sections) {
  const Op op("dsplit");
  return equal_sections(x, sections, existing_dim(x, 2, 3));
}

std::vector<Tensor> dsplit_indices(const Tensor& x, const Ints& indices) {
  const Op op("dsplit_indices");
  return tensor_split_indices(x, indices, existing_dim(x, 2, 3));
}

Tensor dstack(const std::vector<Tensor>& tensors) {
  const Op op("dstack");
  return cat(atleast_3d(tensors), 2);
}

Tensor column_stack(const std::vector<Tensor>& tensors) {
  const Op op("column_stack");
  const auto as_columns = [](const Tensor& x) {
    return x.dim() < 2 ? reshape(x, {x.numel(), 1}) : x;
  };
  return cat(applied_to_each(as_columns, tensors), 1);
}

Tensor fliplr(const Tensor& x) {
  const Op op("fliplr");
  return flip(x, existing_dim(x, 1, 2));
}

Tensor flipud(const Tensor& x) {
  const Op op("flipud");
  return flip(x, existing_dim(x, 0, 1));
}

}  // namespace wick
