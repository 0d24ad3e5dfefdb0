#include "models/onnx/operators/fused.hpp"
#include "models/onnx/operators/windows.hpp"
#include "ops/folded_norm.hpp"

namespace wick::onnx {
namespace {

Shape kernel_of(const Tensor& weight) { return sizes_of(weight, 2, weight.dim()); }

/// A plain Conv runs as a FusedConv with no epilogue.
Tensor convolve(const Call& c) {
  Tensor x = c[kInput];
  const Tensor weight = c[kWeight];
  const Windows w = Windows::sliding(c, x, kernel_of(weight));
  ConvOptions options{c.optional(kBias), w.stride, w.before, w.dilation, c.integer("group", 1)};
  if (w.before != w.after) {
    x = padded(x, w.before, w.after);
    options.padding = 0;
  }
  const auto conv = for_axes(w, conv1d, conv2d, conv3d);
  ConvOptions whole = options;
  whole.residual = c.optional(kResidual);
  whole.activation = activation_of(c);
  const bool fits =
      can_fuse_residual(whole.residual, joined({{x.size(0), weight.size(0)}, w.counts}), x.dtype());
  if (!c.has(kNorm))
    return fits ? conv(x, weight, whole) : apply_epilogue(conv(x, weight, options), c);

  const Tensor mean = c[kNorm + 2];
  const Tensor variance = c[kNorm + 3];
  BatchNormOptions norm{.weight = c[kNorm], .bias = c[kNorm + 1], .eps = c.real("epsilon", 1e-5)};
  if (fits) {
    if (Tensor y = folded_conv2d(x, weight, whole, mean, variance, norm); y.defined()) return y;
  }
  return apply_epilogue(batch_norm(conv(x, weight, options), mean, variance, norm), c);
}

Tensor spread(const Call& c) {
  const Tensor x = c[0];
  Windows w(c, x, kernel_of(c[1]));
  const int64_t axes = x.dim() - 2;
  const Shape extra = c.list("output_padding", Shape::filled(axes, 0));
  check_count(extra.size(), axes, "output_padding");
  const std::string_view padding = c.word("auto_pad", "NOTSET");
  Shape wanted = c.list("output_shape");
  // Some exporters list the batch and the channels too.
  if (std::ssize(wanted) == x.dim()) wanted = Shape(std::span(wanted).subspan(2));
  if (!wanted.empty()) check_count(wanted.size(), axes, "output_shape");
  for (int64_t i = 0; i < axes && (!wanted.empty() || padding.starts_with("SAME")); ++i) {
    const int64_t scaled = checked_mul(x.size(i + 2), w.stride[i]);
    const int64_t full = checked_add(checked_add(scaled - w.stride[i], w.extent(i)), extra[i]);
    const int64_t total = full - (wanted.empty() ? scaled : positive(wanted[i], "output_shape"));
    // What is missing is added at the end.
    w.split(i, std::max<int64_t>(total, 0), padding == "SAME_UPPER");
    w.after[i] += std::min<int64_t>(total, 0);
  }
  const auto conv = for_axes(w, conv_transpose1d, conv_transpose2d, conv_transpose3d);
  const int64_t groups = c.integer("group", 1);
  if (w.before == w.after)
    return conv(x, c[1], {c.optional(2), w.stride, w.before, extra, groups, w.dilation});
  for (Shape* crops : {&w.before, &w.after}) {
    for (int64_t& crop : *crops) crop = -crop;
  }
  const Tensor y =
      padded(conv(x, c[1], {{}, w.stride, 0, extra, groups, w.dilation}), w.before, w.after);
  return c.has(2) ? y + along(c[2], 1, y.dim()) : y;
}

}  // namespace

Operators convolution_operators() {
  return {
      {"Conv", 3, WICK_WINDOW_ATTRIBUTES "group", convolve},
      {"FusedConv", kAnyNumber, "", convolve},
      {"ConvTranspose", 3, WICK_WINDOW_ATTRIBUTES "group output_padding output_shape", spread},
  };
}

}  // namespace wick::onnx
