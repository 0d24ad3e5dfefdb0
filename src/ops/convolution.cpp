// Convolutions of any rank and dtype. The kernel takes floats with two spatial axes. Any other axis
// is lowered by im2col: its windows join the batch, and its taps join the channels. Once no spatial
// axis is left, the convolution is a matmul.
#include "ops/activation.hpp"
#include "ops/channels.hpp"
#include "ops/image_convolution.hpp"

namespace wick {
namespace {

/// Moves the weight's first spatial axis into its dimension 1, as the slower part.
Tensor with_taps_in_channels(const Tensor& weight) {
  return flatten(transpose(weight, 1, 2), 1, 2);
}

Windows without_first(const Windows& windows) { return {windows.begin() + 1, windows.end()}; }

/// Multiplies x[N, groups * in] by weights[groups, in, out], group by group.
Tensor grouped_product(const Tensor& x, const Tensor& weights) {
  const Tensor rows = transpose(unflatten(x, 1, {weights.size(0), weights.size(1)}), 0, 1);
  return flatten(transpose(bmm(rows, weights), 0, 1), 1);
}

Tensor padded(const Tensor& x, int64_t dim, int64_t before, int64_t after) {
  if (before == 0 && after == 0) return x;
  return pad(x, with_sizes(Shape::filled(2 * (x.dim() - 1 - dim), 0), {before, after}));
}

Tensor with_height(const OptionalTensor& x) { return x.defined() ? unsqueeze(x, 2) : x; }

Tensor correlate(const Tensor& x, const Tensor& weight, const Windows& windows,
                 ConvOptions options) {
  const bool floats = is_floating_point(x.dtype());
  if (floats && windows.size() == 2) return convolve_images(x, weight, windows, options);
  if (floats && windows.size() == 1) {
    options.residual = with_height(options.residual);
    return squeeze(convolve_images(with_height(x), with_height(weight), {{}, windows[0]}, options),
                   2);
  }
  Tensor y;
  if (windows.empty()) {
    y = scale_and_shift(grouped_product(x, mT(unflatten(weight, 0, {options.groups, -1}))), {},
                        options.bias);
  } else {
    const kernel::Window& window = windows[0];
    const int64_t count = windowed_shape(x.shape(), 1, windows, false)[2];
    const Tensor input = padded(channels_last(x), 2, window.padding, window.padding);
    std::vector<Tensor> taps;
    for (int64_t tap = 0; tap < window.size; ++tap)
      taps.push_back(unflatten(movedim(under_tap(input, window, tap, count), 1, -1), -1,
                               {options.groups, weight.size(1)}));
    // From [N, windows, ..., groups, taps, C / groups] to [N * windows, taps * C, ...].
    const Tensor folded = movedim(flatten(flatten(contiguous(stack(taps, -2)), -3), 0, 1), -1, 1);
    y = depth_from_batch(correlate(folded, with_taps_in_channels(weight), without_first(windows),
                                   {.bias = options.bias, .groups = options.groups}),
                         x.size(0), count);
  }
  return activate(kNoTensor, options.residual.defined() ? y + options.residual : y,
                  options.activation);
}

/// The transposed convolution, whose result has `shape`. It lowers an axis by col2im.
Tensor correlate_transposed(const Tensor& x, const Tensor& weight, const Windows& windows,
                            int64_t groups, const Shape& shape, const OptionalTensor& bias = {}) {
  const bool floats = is_floating_point(x.dtype());
  if (floats && windows.size() == 2)
    return convolve_images_transposed(x, weight, windows, groups, shape, bias);
  if (floats && windows.size() == 1) {
    return squeeze(convolve_images_transposed(with_height(x), with_height(weight), {{}, windows[0]},
                                              groups, {shape[0], shape[1], 1, shape[2]}, bias),
                   2);
  }
  if (windows.empty()) return grouped_product(x, unflatten(weight, 0, {groups, -1}));
  const kernel::Window& window = windows[0];
  Shape inner = shape;
  inner.erase(inner.begin() + 2);
  inner[0] *= x.size(2);
  inner[1] *= window.size;
  const Tensor folded =
      correlate_transposed(depth_into_batch(widened(x)), with_taps_in_channels(widened(weight)),
                           without_first(windows), groups, inner);
  const std::vector<Tensor> taps = unbind(unflatten(depth_from_batch(folded, x.size(0), x.size(2)),
                                                    1, {groups, window.size, shape[1] / groups}),
                                          2);
  Shape whole = shape;
  whole[2] += 2 * window.padding;
  const Tensor sums = zero_(allocate_images(whole, folded));
  for (int64_t tap = 0; tap < window.size; ++tap)
    add_(under_tap(sums, window, tap, x.size(2)), flatten(taps[tap], 1, 2));
  return channels_last(
      to(scale_and_shift(narrow(sums, 2, window.padding, shape[2]), {}, bias), x.dtype()));
}

/// Checks the weight against the input, and returns the kernel size.
Shape check_weight(const Tensor& batch, const Tensor& weight, int64_t groups, bool transposed) {
  if (weight.dim() != batch.dim() || weight.numel() == 0) {
    fail(ErrorKind::Shape,
         "the weight must be [{}, ...] with {} kernel sizes and no size of 0, not {}",
         transposed ? "in, out / groups" : "out, in / groups", batch.dim() - 2, weight.shape());
  }
  if (groups < 1 || weight.size(0) % groups != 0) {
    fail(ErrorKind::Value, "{} {} channels cannot be cut into {} groups", weight.size(0),
         transposed ? "input" : "output", groups);
  }
  const int64_t channels = transposed ? weight.size(0) : weight.size(1) * groups;
  if (batch.size(1) != channels) {
    fail(ErrorKind::Shape,
         "the input {} has {} channels, but the weight {} with groups = {} takes {}", batch.shape(),
         batch.size(1), weight.shape(), groups, channels);
  }
  check_dtype(batch, weight.dtype(), "the input, like the weight,");
  return Sizes(weight.shape()).subspan(2);
}

void check_bias(const OptionalTensor& bias, const Tensor& weight, int64_t channels) {
  if (!bias.defined()) return;
  check_dtype(bias, weight.dtype(), "the bias, like the weight,");
  check_shape(bias, {channels}, "the bias");
}

/// Sets the windows' padding so that the output has the input's size. Where the total is odd, `x`
/// is padded with the one extra element at its far end.
Tensor pad_to_same_size(Tensor x, Windows& windows) {
  int64_t dim = 2;
  for (kernel::Window& window : windows) {
    if (window.stride != 1 || window.padding != 0)
      fail(ErrorKind::Value, "same_padding needs a stride of 1, and no other padding");
    window.padding = (span_of(window) - 1) / 2;
    x = padded(x, dim++, 0, (span_of(window) - 1) % 2);
  }
  return x;
}

Tensor convolve(const Tensor& x, const Tensor& weight, int64_t axes, ConvOptions options,
                const OptionalTensor& scale = {}) {
  Tensor batch = as_batch(x, axes);
  Windows windows = windows_of(axes, check_weight(batch, weight, options.groups, false),
                               options.stride, options.padding, options.dilation);
  if (options.same_padding) batch = pad_to_same_size(batch, windows);
  const Shape shape = windowed_shape(batch.shape(), weight.size(0), windows, false);
  check_bias(options.bias, weight, shape[1]);
  if (options.residual.defined()) {
    if (x.dim() != batch.dim()) options.residual = unsqueeze(options.residual, 0);
    check_dtype(options.residual, weight.dtype(), "the residual, like the weight,");
    check_shape(options.residual, shape, "the residual, like the result,");
  }
  const Tensor y = scale.defined() ? convolve_images(batch, weight, windows, options, scale)
                                   : correlate(batch, weight, windows, options);
  return batched_as(axes == 1 ? ordered_like(y, batch) : channels_last(y), x);
}

Tensor convolve_transposed(const Tensor& x, const Tensor& weight, int64_t axes,
                           const ConvTransposeOptions& options) {
  const Tensor batch = as_batch(x, axes);
  const Windows windows = windows_of(axes, check_weight(batch, weight, options.groups, true),
                                     options.stride, options.padding, options.dilation);
  const Shape extra = per_axis(options.output_padding, axes, "the output padding", 0);
  Shape shape{batch.size(0), weight.size(1) * options.groups};
  for (int64_t axis = 0; axis < axes; ++axis) {
    const kernel::Window& window = windows[axis];
    if (extra[axis] >= std::max(window.stride, window.dilation)) {
      fail(ErrorKind::Value, "the output padding {} must be below the stride or the dilation",
           options.output_padding);
    }
    const int64_t covered =
        checked_add(checked_mul(batch.size(axis + 2) - 1, window.stride), span_of(window));
    shape.push_back(checked_add(covered, extra[axis]) - checked_mul(window.padding, 2));
    if (shape.back() < 1)
      fail(ErrorKind::Shape, "the padding {} leaves nothing of the result", options.padding);
  }
  check_bias(options.bias, weight, shape[1]);
  const Tensor y =
      correlate_transposed(batch, weight, windows, options.groups, shape, options.bias);
  return batched_as(axes == 1 ? ordered_like(y, batch) : channels_last(y), x);
}

}  // namespace

Tensor scaled_conv2d(const Tensor& x, const Tensor& weight, const Tensor& scale,
                     const ConvOptions& options) {
  return convolve(x, weight, 2, options, scale);
}

#define WICK_CONVOLUTIONS(axes)                                                             \
  Tensor conv##axes##d(const Tensor& x, const Tensor& weight, const ConvOptions& options) { \
    const Op op("conv" #axes "d");                                                          \
    WICK_AUTOCAST(conv##axes##d, x, weight, options);                                       \
    return convolve(x, weight, axes, options);                                              \
  }                                                                                         \
  Tensor conv_transpose##axes##d(const Tensor& x, const Tensor& weight,                     \
                                 const ConvTransposeOptions& options) {                     \
    const Op op("conv_transpose" #axes "d");                                                \
    WICK_AUTOCAST(conv_transpose##axes##d, x, weight, options);                             \
    return convolve_transposed(x, weight, axes, options);                                   \
  }

WICK_CONVOLUTIONS(1)
WICK_CONVOLUTIONS(2)
WICK_CONVOLUTIONS(3)

}  // namespace wick
