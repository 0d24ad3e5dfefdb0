// Writes GGUF files, which llama.cpp runs. To read one, give its path to any `from_pretrained`.
#pragma once

#include <wick/models/pretrained.hpp>

#include <filesystem>
#include <optional>
#include <string_view>

namespace wick::models {

struct GgufOptions {
  /// The dtype of the matrices: float32, float16 or bfloat16. The default is the model's own.
  std::optional<DType> dtype = {};
  /// Quantizes the matrices to a `BlockFormat`, with llama.cpp's choice for each.
  std::optional<Quantization> quantize = {};
  /// As `PretrainedOptions::files`.
  const FileSystem* files = nullptr;
};

/// Writes a pretrained decoder or BERT, with its tokenizer and its chat template, as one file. An
/// existing file is replaced atomically. A setting that GGUF cannot express is an error.
WICK_API void convert_to_gguf(std::string_view name, const std::filesystem::path& path,
                              const GgufOptions& options = {});

}  // namespace wick::models
