// TensorBoard's `Summary` messages, encoded. Each has one value.
#pragma once

#include <wick/tensor.hpp>

#include <string>
#include <string_view>

namespace wick::tensorboard {

std::string scalar_summary(std::string_view tag, double value);
std::string histogram_summary(std::string_view tag, const Tensor& values);
std::string image_summary(std::string_view tag, const Tensor& image);

}  // namespace wick::tensorboard
