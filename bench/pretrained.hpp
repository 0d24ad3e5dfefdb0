#pragma once

#include <wick/wick.hpp>

#include <functional>
#include <string>

namespace bench {

/// Loads the model of an inference row from the Hugging Face cache, to run on `x`.
std::function<wick::Tensor()> inference_of(const std::string& row, const wick::Tensor& x);

}  // namespace bench
