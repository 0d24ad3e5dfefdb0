#pragma once

#include <wick/tensor.hpp>

#include <string>
#include <string_view>

namespace wick::cli {

/// Escapes any bytes for use as the text of an HTML element or attribute.
std::string escaped(std::string_view plain);

/// An img element that holds a small copy of a uint8 [C, H, W] picture.
std::string thumbnail(const Tensor& picture, std::string_view description);

}  // namespace wick::cli
