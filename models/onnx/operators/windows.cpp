#include "models/onnx/operators/windows.hpp"

#include <algorithm>

namespace wick::onnx {

Windows::Windows(const Call& c, const Tensor& x, Shape kernel_size)
    : kernel(std::move(kernel_size)) {
  check_rank(x, 3, 5, "the input");
  const int64_t count = x.dim() - 2;
  stride = c.list("strides", Shape::filled(count, 1));
  dilation = c.list("dilations", Shape::filled(count, 1));
  for (const Shape* list : {&kernel, &stride, &dilation}) {
    check_count(list->size(), count, "each of the kernel's shape, strides and dilations");
    for (const int64_t size : *list) positive(size, "a kernel's size, stride or dilation");
  }
  const Shape pads = c.list("pads", Shape::filled(2 * count, 0));
  check_count(pads.size(), 2 * count, "pads");
  if (std::ranges::min(pads) < 0) fail(ErrorKind::Value, "pads must not be negative: {}", pads);
  before = std::span(pads).first(count);
  after = std::span(pads).last(count);
}

void Windows::split(std::size_t axis, int64_t total, bool more_after) {
  // Rounded down, as a transposed convolution's may be negative.
  const int64_t half = total >> 1;
  before[axis] = more_after ? half : total - half;
  after[axis] = total - before[axis];
}

Windows Windows::sliding(const Call& c, const Tensor& x, const Shape& kernel_size) {
  Windows w(c, x, kernel_size);
  const std::string_view padding = c.word("auto_pad", "NOTSET");
  for (std::size_t i = 0; i < w.axes(); ++i) {
    const int64_t size = x.shape()[i + 2];
    if (padding.starts_with("SAME")) {
      const int64_t last_start = (ceil_div(size, w.stride[i]) - 1) * w.stride[i];
      w.split(i, std::max<int64_t>(checked_add(last_start - size, w.extent(i)), 0),
              padding == "SAME_UPPER");
    }
    const int64_t room = checked_add(checked_add(size, w.before[i]), w.after[i]) - w.extent(i);
    // With ceil_mode, a last window may hang over the end, if it starts before the padding there.
    const int64_t whole = room < 0 ? 0 : room / w.stride[i] + 1;
    const bool hangs = c.flag("ceil_mode") && padding == "NOTSET" && room > -w.stride[i] &&
                       room % w.stride[i] != 0;
    int64_t count = whole + (hangs ? 1 : 0);
    if (c.flag("ceil_mode") && checked_mul(count - 1, w.stride[i]) >= size + w.before[i]) --count;
    if (count <= 0)
      fail(ErrorKind::Shape, "the input {} is smaller than the kernel {}", x.shape(), w.kernel);
    w.counts.push_back(count);
  }
  return w;
}

}  // namespace wick::onnx
