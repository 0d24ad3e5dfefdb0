#include <algorithm>

#include "models/onnx/operators/windows.hpp"

namespace wick::onnx {
namespace {

Windows windows_of(const Call& c) {
  Windows w = Windows::sliding(c, c[0], c.attribute<Shape>("kernel_shape"));
  const std::string_view padding = c.word("auto_pad", "NOTSET");
  for (std::size_t i = 0; i < w.axes() && padding.starts_with("SAME"); ++i) {
    // With a stride beyond the kernel, the formula's padding may be negative. A convolution takes
    // that for 0, but a pooling crops both ends, and rounds as ONNX Runtime does.
    const int64_t total = (w.counts[i] - 1) * w.stride[i] + w.extent(i) - c[0].shape()[i + 2];
    if (total < 0) w.before[i] = (padding == "SAME_LOWER" ? total + 1 : total) / 2;
  }
  return w;
}

/// The pads at the far ends that make room for just the windows.
Shape trailing_padding(const Windows& w, const Tensor& x) {
  Shape after;
  for (std::size_t i = 0; i < w.axes(); ++i)
    after.push_back((w.counts[i] - 1) * w.stride[i] + w.extent(i) - w.before[i] - x.shape()[i + 2]);
  return after;
}

/// Whether PyTorch's pooling can pad so.
bool is_plain(const Windows& w) {
  const auto is_small = [&](int64_t i) { return w.before[i] <= w.kernel[i] / 2; };
  return w.before == w.after && std::ranges::all_of(range_of(0, std::ssize(w.kernel)), is_small);
}

bool rounds_up(const Call& c) {
  return c.flag("ceil_mode") && c.word("auto_pad", "NOTSET") == "NOTSET";
}

/// Each element's place in the whole tensor, with the axes after the channels in either order.
Tensor flat_indices(const Tensor& x, bool column_major) {
  Shape order = range_of(0, x.dim());
  if (column_major) std::reverse(order.begin() + 2, order.end());
  return positions(x.numel(), x.device()).view(x.permute(order).shape()).permute(order);
}

Values largest(const Call& c) {
  const Windows w = windows_of(c);
  const auto pool = for_axes(w, max_pool1d, max_pool2d, max_pool3d);
  if (is_plain(w) && c.outputs() < 2)
    return {pool(c[0], w.kernel, {w.stride, w.before, w.dilation, rounds_up(c)})};
  const Tensor x = is_integral(c[0]) ? c[0].to(DType::Float32) : c[0];
  const Shape after = trailing_padding(w, x);
  const auto [values, indices] =
      for_axes(w, max_pool1d_with_indices, max_pool2d_with_indices, max_pool3d_with_indices)(
          padded(x, w.before, after, -kInfinity), w.kernel, {w.stride, 0, w.dilation});
  if (c.outputs() < 2) return {typed_like(values, c[0])};
  const Tensor places = padded(flat_indices(x, c.flag("storage_order")), w.before, after);
  return {typed_like(values, c[0]),
          places.flatten(2).gather(2, indices.flatten(2)).view(indices.shape())};
}

/// Sums each window of an input that is already padded.
Tensor window_sums(Tensor x, const Windows& w) {
  for (std::size_t i = 0; i < w.axes(); ++i) {
    const Tensor windows = x.unfold(static_cast<int64_t>(i) + 2, w.extent(i), w.stride[i]);
    x = sliced(windows, x.dim(), Slice({}, {}, w.dilation[i])).sum(-1);
  }
  return x;
}

Tensor average_by_sums(const Call& c) {
  const Tensor x = c[0];
  const Windows w = windows_of(c);
  const bool counts_pads = c.flag("count_include_pad");
  const Shape after = trailing_padding(w, x);
  Shape beyond = after;
  for (std::size_t i = 0; i < w.axes(); ++i) beyond[i] -= w.after[i];
  // ONNX's own test counts what hangs over the padding, and ONNX Runtime does not. Without
  // dilations, PyTorch settles it.
  if (counts_pads && std::ranges::max(beyond) > 0 && std::ranges::max(w.dilation) > 1) {
    fail(ErrorKind::Value,
         "count_include_pad is ambiguous for a dilated window that ceil_mode lets pass the end");
  }
  const Tensor inside = ones(joined({{1, 1}, sizes_of(x, 2, x.dim())}), {x.dtype(), x.device()});
  const Tensor counted = padded(padded(inside, w.before, w.after, counts_pads ? 1 : 0),
                                Shape::filled(x.dim() - 2, 0), beyond);
  // A dilated window may have nothing but padding.
  return window_sums(padded(x, w.before, after), w) / clamp_min(window_sums(counted, w), 1);
}

Tensor average_windows(const Call& c) {
  const Windows w = windows_of(c);
  if (!is_plain(w) || std::ranges::max(w.dilation) > 1) return in_float32<average_by_sums>(c);
  return for_axes(w, avg_pool1d, avg_pool2d, avg_pool3d)(
      c[0], w.kernel, {w.stride, w.before, rounds_up(c), c.flag("count_include_pad")});
}

Tensor norm(const Call& c) {
  const Windows w = windows_of(c);
  const int64_t p = positive(c.integer("p", 2), "p");
  const Tensor powers = padded(pow(abs(c[0]), p), w.before, trailing_padding(w, c[0]));
  return pow(window_sums(powers, w), 1 / static_cast<double>(p));
}

Tensor unpool(const Call& c) {
  const Tensor x = c[0];
  const Windows w(c, x, c.attribute<Shape>("kernel_shape"));
  Shape shape = sizes_of(x, 0, 2);
  for (std::size_t i = 0; i < w.axes(); ++i) {
    const int64_t last_start = checked_mul(x.shape()[i + 2] - 1, w.stride[i]);
    shape.push_back(checked_add(last_start, w.kernel[i] - checked_add(w.before[i], w.after[i])));
  }
  if (c.has(2)) {
    check_count(c.ints(2).size(), shape.size(), "output_shape");
    shape = c.ints(2);
  }
  return scatter(zeros({shape.numel()}, {x.dtype(), x.device()}), 0, c[1].flatten(), x.flatten())
      .view(shape);
}

Shape spatial_axes(const Call& c) {
  check_rank(c[0], 3, kMaxRank, "the input");
  return range_of(2, c[0].dim());
}

Tensor global_norm(const Call& c) {
  return vector_norm(c[0], static_cast<double>(positive(c.integer("p", 2), "p")), spatial_axes(c),
                     true);
}

}  // namespace

Operators pooling_operators() {
  return {
      {"MaxPool", 1, WICK_WINDOW_ATTRIBUTES "ceil_mode storage_order", largest},
      {"AveragePool", 1, WICK_WINDOW_ATTRIBUTES "ceil_mode count_include_pad", average_windows},
      {"LpPool", 1, WICK_WINDOW_ATTRIBUTES "ceil_mode p", in_float32<norm>},
      {"MaxUnpool", 3, "kernel_shape pads strides", unpool},
      {"GlobalLpPool", 1, "p", in_float32<global_norm>},
      {"GlobalMaxPool", 1, "", [](const Call& c) { return amax(c[0], spatial_axes(c), true); }},
      {"GlobalAveragePool", 1, "", [](const Call& c) { return mean(c[0], spatial_axes(c), true); }},
  };
}

}  // namespace wick::onnx
