// Helpers that the transforms share. `op` is the name that an error starts with.
#pragma once

#include <wick/ops/resampling.hpp>
#include <wick/tensor.hpp>
#include <wick/vision/io.hpp>

#include <cstdint>

namespace wick::vision {

using std::int64_t;

struct Size {
  int64_t height;
  int64_t width;
};

struct Box {
  int64_t top;
  int64_t left;
  Size size;
};

/// Refuses what is not [..., C, H, W] with at least one pixel.
Size size_of(const char* op, const Tensor& image);
/// One number is a square.
Size size_from(const char* op, const Ints& size);
/// Refuses all but uint8 and floats.
void check_dtype(const char* op, const Tensor& image);

/// What `resize` makes of `size`.
Size resized_size(const char* op, Size from, const Ints& size);
/// Resizes the image and crops `part` from it. For uint8 on the CPU, only that part is computed.
Tensor resized_part(const char* op, const Tensor& image, Size size, const Box& part,
                    Interpolation interpolation);
Box centred_box(Size outer, Size inner, bool rounds_down = false);

/// [1 or C, 1, 1], on the picture's device.
Tensor by_channel(const char* op, const char* name, const Floats& values, const Tensor& image,
                  DType dtype);

/// Converts a uint8 image of 1 to 4 channels to another mode, as Pillow does.
Tensor in_mode(const Tensor& image, ImageReadMode mode);

}  // namespace wick::vision
