#include <algorithm>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

Tensor gather_slices(const Call& c) {
  const Tensor& indices = c.given(1);
  const int64_t axis = c.axis(0);
  if (indices.dim() == 0 && indices.device().is_cpu())
    return c.given(0).select(axis, indices.item<int64_t>());
  const Tensor x = c[0];
  return x.index_select(axis, wrap_negative_indices(c[1].flatten(), x.size(axis)))
      .reshape(joined({sizes_of(x, 0, axis), indices.shape(), sizes_of(x, axis + 1, x.dim())}));
}

Tensor gather_elements(const Call& c) {
  return gather(c[0], c.axis(0), wrap_negative_indices(c[1], c[0].size(c.axis(0))));
}

/// The coordinates in the last dimension of `tuples`, after those of the leading `batch` ones.
std::vector<Index> coordinates(const Tensor& tuples, int64_t batch) {
  check_rank(tuples, std::clamp<int64_t>(batch, 0, kMaxRank) + 1, kMaxRank, "the indices");
  std::vector<Index> indices;
  for (int64_t axis = 0; axis < batch; ++axis)
    indices.emplace_back(
        along(positions(tuples.size(axis), tuples.device()), axis, tuples.dim() - 1));
  if (tuples.size(-1) > kMaxRank)
    fail(ErrorKind::Shape, "the indices {} have too many coordinates", tuples.shape());
  for (const Tensor& coordinate : tuples.unbind(-1)) indices.emplace_back(coordinate);
  return indices;
}

Tensor gather_tuples(const Call& c) {
  const int64_t batch = c.integer("batch_dims", 0);
  const std::vector<Index> indices = coordinates(c[1], batch);
  if (sizes_of(c[0], 0, batch) != sizes_of(c[1], 0, batch)) {
    fail(ErrorKind::Shape, "the data {} and the indices {} differ in their {} batch dimensions",
         c[0].shape(), c[1].shape(), batch);
  }
  return c[0].index(indices);
}

Tensor scatter_by(const Call& c, const Tensor& x, int64_t axis, const Tensor& index,
                  const Tensor& updates) {
  const std::string_view how = c.word("reduction", "none");
  if (how == "none") return scatter(x, axis, index, updates);
  if (how == "add") return scatter_add(x, axis, index, updates);
  if (how == "mul") return scatter_reduce(x, axis, index, updates, ScatterReduction::Prod);
  if (how == "mean") return scatter_reduce(x, axis, index, updates, ScatterReduction::Mean);
  return scatter_reduce(x, axis, index, updates,
                        how == "max" ? ScatterReduction::Amax : ScatterReduction::Amin);
}

Tensor scatter_elements(const Call& c) {
  const int64_t axis = c.axis(0);
  return scatter_by(c, c[0], axis, wrap_negative_indices(c[1], c[0].size(axis)), c[2]);
}

Tensor scatter_slices(const Call& c) {
  const Tensor x = c[0];
  const std::vector<Index> indices = coordinates(c[1], 0);
  if (c.word("reduction", "none") == "none") return index_put(x, indices, c[2]);
  const Tensor places = positions(x.numel(), x.device()).view(x.shape()).index(indices);
  return scatter_by(c, x.flatten(), 0, places.flatten(), c[2].flatten()).view(x.shape());
}

/// Writes each sequence's new tokens into a KV cache, from a position of its own.
Tensor scatter_tokens(const Call& c) {
  const Tensor cache = c[0];
  const Tensor update = c[1];
  const int64_t axis = c.axis(-2);
  Shape fitting = cache.shape();
  if (axis > 0) fitting[axis] = std::min(update.size(axis), cache.size(axis));
  if (axis == 0 || update.shape() != fitting)
    fail(ErrorKind::Shape, "cannot write {} into {} along axis {}", update.shape(), cache.shape(),
         axis);
  if (update.numel() == 0) return c[0];
  Tensor places = along(positions(update.size(axis), cache.device()), axis, cache.dim());
  if (c.has(2)) places = places + along(c[2], 0, cache.dim());
  if (c.word("mode", "linear") == "circular") places = places % cache.size(axis);
  return scatter(cache, axis, places.expand_as(update), update);
}

Tensor compress(const Call& c) {
  const Tensor chosen = nonzero(c[1]).flatten();
  return c.has_attribute("axis") ? c[0].index_select(c.axis(0), chosen) : c[0].take(chosen);
}

Tensor reverse_sequences(const Call& c) {
  const Tensor x = c[0];
  check_rank(x, 2, kMaxRank, "the input");
  const int64_t time = c.integer("time_axis", 0);
  const Tensor steps = along(positions(x.size(time), x.device()), time, x.dim());
  const Tensor lengths = along(c[1], c.integer("batch_axis", 1), x.dim());
  return gather(x, time, where(steps < lengths, lengths - 1 - steps, steps).expand_as(x));
}

}  // namespace

Operators indexing_operators() {
  return folding({
      {"Gather", 2, "axis", gather_slices},
      {"GatherElements", 2, "axis", gather_elements},
      {"GatherND", 2, "batch_dims", gather_tuples},
      {"ScatterElements", 3, "axis reduction=none|add|mul|max|min|mean", scatter_elements},
      {"ScatterND", 3, "reduction=none|add|mul|max|min|mean", scatter_slices},
      {"TensorScatter", 3, "axis mode=linear|circular", scatter_tokens},
      {"NonZero", 1, "", [](const Call& c) { return nonzero(c[0]).t(); }},
      {"Compress", 2, "axis", compress},
      {"ReverseSequence", 2, "batch_axis=0|1 time_axis=0|1", reverse_sequences},
  });
}

}  // namespace wick::onnx
