// The windows of a convolution or a pooling, from a node's attributes.
#pragma once

#include "models/onnx/operators/axes.hpp"

// A macro, so that an operator's own attributes can follow it in one literal.
#define WICK_WINDOW_ATTRIBUTES \
  "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations kernel_shape pads strides "

namespace wick::onnx {

/// Each list has an entry for each axis after the channels.
struct Windows {
  /// The pads are those that the node lists, or 0.
  Windows(const Call& c, const Tensor& x, Shape kernel_size);

  /// Works out the pads that `auto_pad` asks for, and then `counts`.
  static Windows sliding(const Call& c, const Tensor& x, const Shape& kernel_size);

  [[nodiscard]] std::size_t axes() const { return kernel.size(); }
  /// From a window's first element to its last.
  [[nodiscard]] int64_t extent(std::size_t axis) const {
    return checked_add(checked_mul(kernel[axis] - 1, dilation[axis]), 1);
  }
  /// Shares padding between the two ends of an axis.
  void split(std::size_t axis, int64_t total, bool more_after);

  Shape kernel;
  Shape stride;
  Shape dilation;
  Shape before;
  Shape after;
  Shape counts;
};

/// Picks the 1-d, 2-d or 3-d variant.
template <class T>
T for_axes(const Windows& windows, T one, T two, T three) {
  return std::array{one, two, three}[windows.axes() - 1];
}

}  // namespace wick::onnx
