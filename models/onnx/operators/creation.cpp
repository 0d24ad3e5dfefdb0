// Operators whose output size depends on the values of their inputs.
#include <algorithm>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

constexpr TensorOptions on_cpu(DType dtype) { return {dtype, Device::cpu()}; }

Tensor constant(const Call& c) {
  if (c.has_attribute("value_int")) return tensor(c.integer("value_int", 0), on_cpu(DType::Int64));
  if (c.has_attribute("value_ints")) return tensor(c.list("value_ints"), on_cpu(DType::Int64));
  if (c.has_attribute("value_float"))
    return tensor(c.real("value_float", 0), on_cpu(DType::Float32));
  if (c.has_attribute("value_floats"))
    return tensor(c.attribute<std::vector<double>>("value_floats"), on_cpu(DType::Float32));
  return c.attribute<Tensor>("value").clone();
}

Tensor filled(const Call& c) {
  const Tensor value =
      c.has_attribute("value") ? c.attribute<Tensor>("value") : zeros({}, on_cpu(DType::Float32));
  // A view, so that folding it takes no memory.
  return value.clone().reshape({}).expand(c.ints(0));
}

Tensor range(const Call& c) {
  const TensorOptions options = on_cpu(c.given(0).dtype());
  const double step = c.scalar(2).real();
  const Tensor backward = step > 0 ? c[1] < c[0] : c[1] > c[0];
  if (step != 0 && backward.item<bool>()) return zeros({0}, options);
  return arange(c.scalar(0), c.scalar(1), c.scalar(2), options);
}

Tensor eye_like(const Call& c) {
  const Tensor x = c[0];
  check_rank(x, 2, 2, "the input");
  const Tensor rows = positions(x.size(0), x.device()).unsqueeze(1);
  return (positions(x.size(1), x.device()) - rows == c.integer("k", 0))
      .to(c.dtype("dtype", x.dtype()));
}

Tensor one_hot_at(const Call& c) {
  const auto depth = c.given(1).item<int64_t>();
  const Tensor index = wrap_negative_indices(c[0].to(DType::Int64), depth);
  const int64_t axis = wrap_dim(c.integer("axis", -1), index.dim() + 1);
  const Tensor classes = along(positions(depth, index.device()), axis, index.dim() + 1);
  return where(index.unsqueeze(axis) == classes, c[2][1], c[2][0]);
}

/// Where each element of a padded axis comes from.
Tensor sources(const Tensor& places, int64_t size, std::string_view mode) {
  if (mode == "edge" || size == 1) return clamp(places, 0, size - 1);
  if (mode == "wrap") return places % size;
  return (size - 1) - abs(places % (2 * size - 2) - (size - 1));
}

Tensor pad_axes(const Call& c) {
  Tensor x = c.given(0);
  const Shape axes = distinct_axes(c.has(3) ? c.ints(3) : range_of(0, x.dim()), x.dim());
  const Shape pads = c.ints(1);
  check_count(pads.size(), 2 * axes.size(), "pads");
  Shape before = Shape::filled(x.dim(), 0);
  Shape after = before;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = pads[i];
    after[axes[i]] = pads[axes.size() + i];
  }
  const std::string_view mode = c.word("mode", "constant");
  if (mode == "constant") {
    const bool has_value = c.has(2) && c.given(2).numel() > 0;
    // A crop at one end may reach into the padding at the other, so it comes last.
    Shape crops_before = before;
    Shape crops_after = after;
    for (const int64_t axis : axes) {
      crops_before[axis] = std::min<int64_t>(before[axis], 0);
      crops_after[axis] = std::min<int64_t>(after[axis], 0);
      before[axis] -= crops_before[axis];
      after[axis] -= crops_after[axis];
    }
    return padded(padded(x, before, after, has_value ? c.scalar(2) : 0), crops_before, crops_after);
  }
  for (const int64_t axis : axes) {
    if (before[axis] == 0 && after[axis] == 0) continue;
    // Negative pads crop first, so what they cut off is never repeated.
    const int64_t length = checked_add(checked_add(x.size(axis), before[axis]), after[axis]);
    const int64_t cut = std::min<int64_t>(before[axis], 0);
    const int64_t kept = checked_add(x.size(axis) + cut, std::min<int64_t>(after[axis], 0));
    positive(kept, "the size of an axis to repeat");
    const Tensor places = positions(length, x.device()) - (before[axis] - cut);
    x = x.index_select(axis, sources(places, kept, mode) - cut);
  }
  return x;
}

Tensor center(const Call& c) {
  const Tensor& x = c.given(0);
  const Shape axes = distinct_axes(c.list("axes", range_of(0, x.dim())), x.dim());
  const Shape sizes = c.ints(1);
  check_count(sizes.size(), axes.size(), "the shape");
  Shape before = Shape::filled(x.dim(), 0);
  Shape after = before;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const int64_t change = checked_add(sizes[i], -x.size(axes[i]));
    before[axes[i]] = change / 2;
    after[axes[i]] = change - change / 2;
  }
  return padded(x, before, after);
}

Tensor tiled(const Call& c) {
  check_count(c.ints(1).size(), c.given(0).dim(), "repeats");
  return repeat(c.given(0), c.ints(1));
}

}  // namespace

Operators creation_operators() {
  Operators operators = folding({
      {"Constant", 0, "value value_int value_ints value_float value_floats", constant},
      {"ConstantOfShape", 1, "value", filled},
      {"EyeLike", 1, "dtype k", eye_like},
  });
  operators.insert(operators.end(), {
                                        {"Range", 3, "stash_type", range},
                                        {"OneHot", 3, "axis", one_hot_at},
                                        {"Pad", 4, "mode=constant|reflect|edge|wrap", pad_axes},
                                        {"CenterCropPad", 2, "axes", center},
                                        {"Tile", 2, "", tiled},
                                    });
  return operators;
}

}  // namespace wick::onnx
