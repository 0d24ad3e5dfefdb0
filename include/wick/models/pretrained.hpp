#pragma once

#include <wick/device.hpp>
#include <wick/dtype.hpp>
#include <wick/models/file_system.hpp>
#include <wick/quantization.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace wick::models {

struct PretrainedOptions {
  Device device = {};
  /// The default is that of the weights in the file.
  std::optional<DType> dtype = {};
  /// Quantizes the weights as they are loaded, to `DType::Int8` or to a `BlockFormat`.
  std::optional<Quantization> quantize = {};
  /// Leaves out the checkpoint's head, which a save would otherwise keep. A causal
  /// language model always has its head.
  bool encoder_only = false;
  /// Reads the model from here, and never from the disk or the Hugging Face cache. The model's name
  /// is then a folder in this file system, or "." for its root.
  const FileSystem* files = nullptr;
};

/// The folder of a model: `name` itself if it is one, or else what the Hugging Face cache has under
/// that hub name, which may end in "@REVISION". For the name of a GGUF or an ONNX file, it is that
/// file. Nothing is downloaded: `download` does that.
[[nodiscard]] WICK_API std::filesystem::path find_model(std::string_view name);

/// The `model_type` in the model's config.json, such as "bert". For a timm model it is the
/// `architecture`, such as "resnet18". No weights are read, and Wick need not support the model.
[[nodiscard]] WICK_API std::string model_type(std::string_view name);

enum class Modality : std::uint8_t { Text, Image, TextAndImage, Audio };

/// What a model takes as its input, going by its config.json. It is an error if Wick lacks the
/// model's family, unless an ONNX file is to be its network, which takes text.
[[nodiscard]] WICK_API Modality modality(std::string_view name);

}  // namespace wick::models
