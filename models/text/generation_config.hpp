#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>

#include "models/hub/model_folder.hpp"

namespace wick::detail {

/// How a model's makers meant it to generate.
struct GenerationConfig {
  /// From generation_config.json, or else from config.json, where older models have it.
  static GenerationConfig read(const models::ModelFolder& folder);

  /// `options`, with what they leave open filled in.
  [[nodiscard]] models::GenerateOptions under(models::GenerateOptions options,
                                              std::int64_t prompt_length) const;

  models::GenerateOptions defaults;
  bool do_sample = false;
  /// With the prompt.
  std::optional<std::int64_t> max_length;
  std::optional<std::int64_t> bos_token_id;
};

}  // namespace wick::detail
