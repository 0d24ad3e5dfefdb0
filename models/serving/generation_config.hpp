#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>
#include <vector>

#include "models/hub/model_folder.hpp"
#include "models/serving/token_rules.hpp"

namespace wick::detail {

/// A model's default settings for generation.
struct GenerationConfig {
  /// generation_config.json, or else config.json, where older models keep these settings.
  static models::Json file(const models::ModelFolder& folder);
  /// Reads that file, but for Whisper's `forced_decoder_ids`, which the caller applies or refuses.
  static GenerationConfig read(const models::ModelFolder& folder);

  /// Returns `options`, with the model's defaults for those that are not set.
  [[nodiscard]] models::GenerateOptions with_defaults(models::GenerateOptions options,
                                                      std::int64_t prompt_length) const;

  models::GenerateOptions defaults = {};
  models::Constraints constraints = {};
  /// These come from the loaded model, and so `read` leaves them empty.
  std::vector<std::int64_t> eos_token_ids = {};
  bool do_sample = false;
  /// These two count the prompt too.
  std::int64_t min_length = 0;
  std::optional<std::int64_t> max_length = {};
  std::optional<std::int64_t> bos_token_id = {};
  std::optional<std::int64_t> decoder_start_token_id = {};
};

}  // namespace wick::detail
