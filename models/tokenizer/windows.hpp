#pragma once

#include <wick/models/tokenizer.hpp>

#include <string_view>
#include <vector>

#include "models/tokenizer/pipeline.hpp"

namespace wick::models {

/// Does the work of `Tokenizer::split`, on valid UTF-8.
std::vector<TextSpan> split_into_windows(const TokenPipeline& pipeline, std::string_view document,
                                         const WindowOptions& options);

}  // namespace wick::models
