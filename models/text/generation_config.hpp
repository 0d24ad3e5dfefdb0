#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include "models/hub/model_folder.hpp"

namespace wick::detail {

/// The `eos_token_id` of a config, which is one id or a list.
std::vector<std::int64_t> read_eos_token_ids(const models::Json& config);
/// The `eos_token_id` of a model's generation_config.json, or else of its config.json.
std::vector<std::int64_t> read_eos_token_ids(const models::ModelFolder& folder);

/// A model's default settings for generation.
struct GenerationConfig {
  /// Reads generation_config.json, or else config.json, where older models keep these settings.
  static GenerationConfig read(const models::ModelFolder& folder);

  /// Returns `options`, with the model's defaults for those that are not set.
  [[nodiscard]] models::GenerateOptions with_defaults(models::GenerateOptions options,
                                                      std::int64_t prompt_length) const;

  models::GenerateOptions defaults;
  bool do_sample = false;
  /// The most tokens in all, the prompt included.
  std::optional<std::int64_t> max_length;
  std::optional<std::int64_t> bos_token_id;
};

}  // namespace wick::detail
