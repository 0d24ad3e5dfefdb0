#pragma once

#include <wick/tensor.hpp>

#include <string>

namespace wick::cli {

/// A grey picture of [height, width] bytes, as a PNG in a `data:` address.
std::string png_data_url(const Tensor& picture);

}  // namespace wick::cli
