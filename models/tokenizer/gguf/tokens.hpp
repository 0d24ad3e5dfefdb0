#pragma once

#include <cstdint>

#include "models/hub/gguf/contents.hpp"
#include "models/hub/model_folder.hpp"

namespace wick::models::gguf {

/// Adds a model's tokenizer and its chat templates. The vocabulary is padded to `rows`.
void add_tokenizer(const ModelFolder& folder, std::int64_t rows, Contents& contents);

}  // namespace wick::models::gguf
