#pragma once

#include <wick/wick.hpp>

#include <filesystem>
#include <functional>
#include <string>

namespace bench {

/// Loads the model of an inference row from the Hugging Face cache, to run on `x`.
std::function<wick::Tensor()> inference_of(const std::string& row, const wick::Tensor& x);

/// The same networks, from the ONNX file that the peer runs.
std::function<wick::Tensor()> onnx_inference_of(const std::filesystem::path& file,
                                                const wick::Tensor& x);

/// Runs an exported classifier, which gives labels and then probabilities.
std::function<wick::Tensor()> probabilities_of(const std::filesystem::path& file,
                                               const wick::Tensor& x);

}  // namespace bench
