// Resize's geometry: the new sizes, and where each new element lies among the old ones.
#pragma once

#include "models/onnx/call.hpp"

namespace wick::onnx {

struct ResizedAxis {
  int64_t number;
  int64_t size;
  int64_t new_size;
  double scale;
  /// The part of it that tf_crop_and_resize samples, from 0 to 1.
  double from = 0;
  double to = 1;
};

/// Returns the axes whose sampling positions change.
std::vector<ResizedAxis> resized_axes(const Call& c);

/// The coordinate of each new element in the input, as float64 on the CPU.
Tensor source_coordinates(const Call& c, const ResizedAxis& axis);

/// The input element that each new one copies in nearest mode. It may lie outside the input.
Tensor nearest_sources(const Call& c, const ResizedAxis& axis);

/// Which new elements tf_crop_and_resize takes from outside the input. It is undefined otherwise.
Tensor extrapolated(const Call& c, const ResizedAxis& axis);

}  // namespace wick::onnx
