#pragma once

#include <wick/api.hpp>

#include <filesystem>
#include <vector>

namespace wick::models {

/// The files in a folder that have the names of a model's weights, configs, tokenizer or adapter,
/// sorted. `save_pretrained` may replace or remove them. A folder that cannot be read has none.
[[nodiscard]] WICK_API std::vector<std::filesystem::path> model_files(
    const std::filesystem::path& folder);

}  // namespace wick::models
