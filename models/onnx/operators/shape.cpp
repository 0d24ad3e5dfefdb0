// Views, cuts and joins.
#include <algorithm>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

/// A position that may count from the end, moved into [least, most].
int64_t clamped(int64_t position, int64_t size, int64_t least, int64_t most) {
  return std::max(least, std::min(position < 0 ? position + size : position, most));
}

Tensor shape(const Call& c) {
  const int64_t rank = c.given(0).dim();
  const Shape sizes = sizes_of(c.given(0), clamped(c.integer("start", 0), rank, 0, rank),
                               clamped(c.integer("end", rank), rank, 0, rank));
  return tensor(sizes, {.device = Device::cpu()});
}

Tensor reshaped(const Call& c) {
  const Tensor& x = c.given(0);
  Shape sizes = c.ints(1);
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    if (sizes[i] == 0 && !c.flag("allowzero")) sizes[i] = x.size(i);
  }
  return x.reshape(sizes);
}

Tensor flattened(const Call& c) {
  const Tensor x = c[0];
  const int64_t axis = c.integer("axis", 1) == x.dim() ? x.dim() : c.axis(1);
  return x.reshape({sizes_of(x, 0, axis).numel(), sizes_of(x, axis, x.dim()).numel()});
}

Tensor squeezed(const Call& c) {
  const Tensor& x = c.given(0);
  const Shape axes = c.ints_or_none(1);
  for (const int64_t axis : axes) {
    if (x.size(axis) != 1) fail(ErrorKind::Shape, "axis {} of {} is not 1", axis, x.shape());
  }
  return axes.empty() ? x.squeeze() : x.squeeze(axes);
}

Tensor unsqueezed(const Call& c) {
  Tensor x = c.given(0);
  Shape axes = c.ints(1);
  axes = distinct_axes(axes, x.dim() + std::ssize(axes));
  std::ranges::sort(axes);
  for (const int64_t axis : axes) x = x.unsqueeze(axis);
  return x;
}

Tensor transposed(const Call& c) {
  Shape reversed = range_of(0, c[0].dim());
  std::ranges::reverse(reversed);
  return c[0].permute(c.list("perm", reversed));
}

Tensor expanded(const Call& c) {
  const Shape sizes = c.ints(1);
  if (std::ranges::any_of(sizes, [](int64_t size) { return size < 0; }))
    fail(ErrorKind::Shape, "cannot expand to {}", sizes);
  return c.given(0).expand(broadcast_shapes(c.given(0).shape(), sizes));
}

Values pieces(const Call& c) {
  const Tensor& x = c.given(0);
  const int64_t axis = c.axis(0);
  Shape sizes = c.ints_or_none(1);
  if (sizes.empty()) {
    const auto named = static_cast<int64_t>(c.outputs());
    const int64_t count = positive(c.integer("num_outputs", named), "the number of outputs");
    const int64_t each = ceil_div(x.size(axis), count);
    // Trailing outputs may have no names.
    for (int64_t i = 0; i < std::min(named, count); ++i)
      sizes.push_back(std::clamp<int64_t>(x.size(axis) - i * each, 0, each));
    if (named < count) sizes.push_back(std::max<int64_t>(x.size(axis) - named * each, 0));
  }
  return values_of(x.split_with_sizes(sizes, axis));
}

Tensor slice_along(const Tensor& x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  if (step == 0) fail(ErrorKind::Value, "a step must not be 0");
  const int64_t size = x.size(axis);
  if (size == 0) return x;
  step = std::clamp(step, -size, size);
  if (step > 0) return sliced(x, axis, Slice(start, end, step));
  start = clamped(start, size, 0, size - 1);
  end = clamped(end, size, -1, start);
  return x.index_select(axis, arange(start, end, step, {.device = x.device()}));
}

Tensor slice(const Call& c) {
  Tensor x = c.given(0);
  const Shape starts = c.ints(1);
  const Shape ends = c.ints(2);
  const Shape axes = distinct_axes(c.has(3) ? c.ints(3) : range_of(0, std::ssize(starts)), x.dim());
  const Shape steps = c.has(4) ? c.ints(4) : Shape::filled(std::ssize(starts), 1);
  for (const Shape& list : {starts, ends, steps})
    check_count(list.size(), axes.size(), "each of starts, ends and steps");
  for (std::size_t i = 0; i < axes.size(); ++i)
    x = slice_along(x, axes[i], starts[i], ends[i], steps[i]);
  return x;
}

/// [N, C, H, W], after its sizes are split and then reordered.
Tensor shuffled(const Tensor& x, const Shape& split, const Ints& order, const Shape& result) {
  return x.reshape(split).permute(order).reshape(result);
}

Tensor depth_to_space(const Call& c) {
  const Tensor x = c[0];
  check_rank(x, 4, 4, "the input");
  const int64_t block = positive(c.attribute<int64_t>("blocksize"), "blocksize");
  if (c.word("mode", "DCR") == "CRD") return pixel_shuffle(x, block);
  const int64_t channels = x.size(1) / block / block;
  return shuffled(
      x, {x.size(0), block, block, channels, x.size(2), x.size(3)}, {0, 3, 4, 1, 5, 2},
      {x.size(0), channels, checked_mul(x.size(2), block), checked_mul(x.size(3), block)});
}

Tensor space_to_depth(const Call& c) {
  const Tensor x = c[0];
  check_rank(x, 4, 4, "the input");
  const int64_t block = positive(c.attribute<int64_t>("blocksize"), "blocksize");
  if (c.word("mode", "DCR") == "CRD") return pixel_unshuffle(x, block);
  const int64_t height = x.size(2) / block;
  const int64_t width = x.size(3) / block;
  return shuffled(x, {x.size(0), x.size(1), height, block, width, block}, {0, 3, 5, 1, 2, 4},
                  {x.size(0), Shape{x.size(1), block, block}.numel(), height, width});
}

Tensor triangle(const Call& c) {
  const DiagonalOptions diagonal{c.integer_or(1, 0)};
  return c.flag("upper", true) ? triu(c[0], diagonal) : tril(c[0], diagonal);
}

}  // namespace

Operators shape_operators() {
  return folding({
      {"Identity", 1, "", [](const Call& c) { return Values{c.value(0)}; }},
      {"Shape", 1, "start end", shape},
      {"Size", 1, "",
       [](const Call& c) { return tensor(c.given(0).numel(), {.device = Device::cpu()}); }},
      {"Reshape", 2, "allowzero", reshaped},
      {"Flatten", 1, "axis", flattened},
      {"Squeeze", 2, "", squeezed},
      {"Unsqueeze", 2, "", unsqueezed},
      {"Transpose", 1, "perm", transposed},
      {"Expand", 2, "", expanded},
      {"Concat", kAnyNumber, "axis", [](const Call& c) { return cat(c.all(), c.axis(1)); }},
      {"Split", 2, "axis num_outputs", pieces},
      {"Slice", 5, "", slice},
      {"DepthToSpace", 1, "blocksize mode=DCR|CRD", depth_to_space},
      {"SpaceToDepth", 1, "blocksize mode=DCR|CRD", space_to_depth},
      {"Trilu", 2, "upper", triangle},
  });
}

}  // namespace wick::onnx
