#pragma once

#include <wick/tensor.hpp>

#include <string>
#include <string_view>

namespace wick::cli {

/// Any bytes, as text that stays text in an element or in an attribute.
std::string escaped(std::string_view plain);

/// An img element that holds a small copy of a uint8 [C, H, W] picture.
std::string thumbnail(const Tensor& picture, std::string_view description);

}  // namespace wick::cli
