// Operators that need the coordinates of each tap of a sliding window: Col2Im and DeformConv.
#include "models/onnx/operators/windows.hpp"

namespace wick::onnx {
namespace {

/// For each axis, the coordinates in the unpadded input, as [taps, windows].
std::vector<Tensor> tap_coordinates(const Windows& w, Device device) {
  const auto axes = static_cast<int64_t>(w.axes());
  std::vector<Tensor> all;
  for (int64_t i = 0; i < axes; ++i) {
    const Tensor taps = along(positions(w.kernel[i], device) * w.dilation[i], i, 2 * axes);
    const Tensor starts = along(positions(w.counts[i], device) * w.stride[i], i, axes);
    all.push_back((taps + (starts - w.before[i]))
                      .expand(joined({w.kernel, w.counts}))
                      .reshape({w.kernel.numel(), w.counts.numel()}));
  }
  return all;
}

Tensor columns_to_image(const Call& c) {
  const Tensor& x = c.given(0);
  check_rank(x, 3, 3, "the input");
  const Shape sizes = c.ints(1);
  const int64_t pixels = sizes.numel();
  const Windows w = Windows::sliding(c, empty(joined({{0, 0}, sizes})), c.ints(2));
  const int64_t taps = w.kernel.numel();
  if (x.size(1) % taps != 0 || x.size(2) != w.counts.numel()) {
    fail(ErrorKind::Shape, "the input {} does not hold {} blocks of {}", x.shape(),
         w.counts.numel(), w.kernel);
  }
  // The taps in the padding are all added to one more pixel, which is then dropped.
  Tensor places = zeros({}, {DType::Int64, x.device()});
  Tensor inside = ones({}, {DType::Bool, x.device()});
  const std::vector<Tensor> by_axis = tap_coordinates(w, x.device());
  for (std::size_t i = 0; i < w.axes(); ++i) {
    places = places * sizes[i] + by_axis[i];
    inside = logical_and(inside, logical_and(by_axis[i] >= 0, by_axis[i] < sizes[i]));
  }
  const Shape planes{x.size(0), x.size(1) / taps};
  const DType dtype = is_half(x.dtype()) ? DType::Float32 : x.dtype();
  const Tensor sums =
      index_add(zeros(joined({planes, {checked_add(pixels, 1)}}), {dtype, x.device()}), 2,
                where(inside, places, pixels).flatten(),
                x.to(dtype).reshape(joined({planes, {places.numel()}})));
  return sums.narrow(2, 0, pixels).reshape(joined({planes, sizes})).to(x.dtype());
}

/// Interpolates `images`, [batch, channels, sizes...], linearly at points whose coordinates are
/// each [batch, points]. Pixels outside count as 0. The result is [batch, points, channels]. Unlike
/// `grid_sample`, it does not round the coordinates by normalising them.
Tensor sampled(const Tensor& images, const std::vector<Tensor>& coordinates, const Tensor& scales) {
  // Each axis doubles the pixels around a point, which are on the last axis of these two.
  Tensor pixels = along(positions(images.size(0), images.device()), 0, 3);
  Tensor weights = scales.unsqueeze(2);
  for (int64_t i = 0; i < std::ssize(coordinates); ++i) {
    const int64_t size = images.size(i + 2);
    const Tensor at = coordinates[i].unsqueeze(2);
    const Tensor low = floor(at.detach());
    const Tensor pair = cat({low, low + 1}, 2);
    const Tensor inside = logical_and(pair >= 0, pair < size);
    const Tensor shares = where(inside, cat({low + 1 - at, at - low}, 2), 0);
    pixels = (pixels.unsqueeze(3) * size + where(inside, pair, 0).to(DType::Int64).unsqueeze(2))
                 .flatten(2);
    weights = (weights.unsqueeze(3) * shares.unsqueeze(2)).flatten(2);
  }
  const Tensor rows = images.movedim(1, -1).contiguous().flatten(0, -2);
  return embedding_bag(pixels.flatten(0, 1), rows,
                       {.mode = BagMode::Sum, .per_sample_weights = weights.flatten(0, 1)})
      .unflatten(0, scales.shape());
}

/// The displaced taps are sampled into columns, as im2col would copy them, and a product follows.
Tensor deformable_convolution(const Call& c) {
  const Tensor x = c[0];
  const Tensor weight = c[1];
  const Windows w = Windows::sliding(c, x, sizes_of(weight, 2, weight.dim()));
  const int64_t axes = x.dim() - 2;
  const int64_t batch = x.size(0);
  const int64_t fields = positive(c.integer("offset_group", 1), "offset_group");
  const int64_t groups = positive(c.integer("group", 1), "group");
  const int64_t taps = w.kernel.numel();
  const int64_t windows = w.counts.numel();
  const auto for_each_tap = [&](std::size_t input, int64_t numbers, const char* name) {
    const Shape wanted = joined({{batch, Shape{fields, taps, numbers}.numel()}, w.counts});
    if (c[input].shape() != wanted)
      fail(ErrorKind::Shape, "{} must be {}, not {}", name, wanted, c[input].shape());
    return c[input].reshape({batch * fields, taps, numbers, windows});
  };

  const Tensor offsets = for_each_tap(2, axes, "the offsets");
  const std::vector<Tensor> by_axis = tap_coordinates(w, x.device());
  std::vector<Tensor> coordinates;
  for (int64_t i = 0; i < axes; ++i)
    coordinates.push_back((offsets.select(2, i) + by_axis[i]).flatten(1));
  const Tensor scales =
      c.has(4) ? for_each_tap(4, 1, "the mask").flatten(1) : ones_like(coordinates[0]);
  const Tensor columns =
      sampled(x.unflatten(1, {fields, -1}).flatten(0, 1), coordinates, scales).mT();

  const Tensor filters = weight.unflatten(0, {groups, -1}).flatten(2);
  const Tensor y = matmul(filters, columns.reshape({batch, groups, filters.size(2), windows}))
                       .reshape(joined({{batch, weight.size(0)}, w.counts}));
  return c.has(3) ? y + along(c[3], 1, y.dim()) : y;
}

}  // namespace

Operators patch_operators() {
  return {
      {"Col2Im", 3, "dilations pads strides", columns_to_image},
      {"DeformConv", 5, "dilations group kernel_shape offset_group pads strides",
       in_float32<deformable_convolution>},
  };
}

}  // namespace wick::onnx
