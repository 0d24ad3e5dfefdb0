// The settings in the files of a Whisper model.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "models/audio/spectrogram.hpp"
#include "models/serving/generation_config.hpp"
#include "models/transformer/spec.hpp"

namespace wick::detail {

struct TranscriberSettings {
  static TranscriberSettings read(const models::ModelFolder& folder, const models::Spec& spec);

  /// The code of a language that is given as "de", "<|de|>" or "German". One that the model lacks
  /// is an error.
  [[nodiscard]] std::string language_code(std::string_view language) const;

  models::MelSettings mel;
  /// The frames of spectrogram that the encoder reads at once.
  std::int64_t window_frames = 0;
  GenerationConfig generation;
  std::int64_t start_token = 0;
  /// This token stands for the window's start, and each later one for a position of the encoder
  /// more.
  std::int64_t first_timestamp = 0;
  std::optional<std::int64_t> max_initial_timestamp;
  /// The token of each language's code. A model of English alone has none, and no tokens for tasks.
  std::map<std::string, std::int64_t> languages;
  std::int64_t transcribe_token = 0;
  std::int64_t translate_token = 0;
  /// A fine-tuned model's files may fix these two.
  std::optional<std::string> language;
  bool translates = false;
};

}  // namespace wick::detail
