#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include "models/hub/model_folder.hpp"

namespace wick::detail {

/// The `eos_token_id` of a config, which is one id or a list.
std::vector<std::int64_t> read_eos_token_ids(const models::Json& config);
/// Those of a model's generation_config.json, or else of its config.json.
std::vector<std::int64_t> read_eos_token_ids(const models::ModelFolder& folder);

/// How a model's makers meant it to generate.
struct GenerationConfig {
  /// From generation_config.json, or else from config.json, where older models have it.
  static GenerationConfig read(const models::ModelFolder& folder);

  /// `options`, with what they leave open filled in.
  [[nodiscard]] models::GenerateOptions with_defaults(models::GenerateOptions options,
                                                      std::int64_t prompt_length) const;

  models::GenerateOptions defaults;
  bool do_sample = false;
  /// With the prompt.
  std::optional<std::int64_t> max_length;
  std::optional<std::int64_t> bos_token_id;
};

}  // namespace wick::detail
