// Addressing for a dense batch of images in the channels-last (NHWC) layout.
#pragma once

#include "kernel/view.hpp"

namespace wick::cpu {

template <class T>
struct Images {
  explicit Images(const kernel::View& view)
      : data(view.as<T>()),
        count(view.sizes[0]),
        channels(view.sizes[1]),
        height(view.sizes[2]),
        width(view.sizes[3]) {}

  [[nodiscard]] T* pixel(int64_t image, int64_t row, int64_t column) const {
    return data + ((image * height + row) * width + column) * channels;
  }

  T* data;
  int64_t count;
  int64_t channels;
  int64_t height;
  int64_t width;
};

}  // namespace wick::cpu
