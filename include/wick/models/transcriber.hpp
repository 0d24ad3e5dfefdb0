#pragma once

#include <wick/models/text_task.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::detail {
struct TranscriberSettings;
}

namespace wick::models {

struct TranscribeOptions {
  /// The spoken language's code, such as "de". By default it is detected in the first 30 seconds.
  std::optional<std::string> language = {};
  /// Writes English, whatever is spoken.
  bool translate = false;
  /// The default is the model's, which is usually 1, for greedy decoding.
  std::optional<std::int64_t> num_beams = {};
};

struct TranscriptSegment {
  /// Seconds from the start of the sound.
  double start = 0;
  double end = 0;
  std::string text;
};

struct Transcript {
  /// The segments' texts, joined. As in transformers, each usually starts with a space.
  std::string text;
  /// The code of the language that was given or detected.
  std::string language;
  std::vector<TranscriptSegment> segments;
};

/// Speech recognition with Whisper, on sound of any rate and length.
class WICK_API Transcriber : public TextTask {
 public:
  /// Loads a model in eval mode.
  [[nodiscard]] static Transcriber from_pretrained(std::string_view name,
                                                   const PretrainedOptions& options = {});

  /// `samples` are floats from -1 to 1, as [frames] or [channels, frames]. Channels are averaged.
  [[nodiscard]] Transcript transcribe(const Tensor& samples, std::int64_t sample_rate,
                                      const TranscribeOptions& options = {}) const;
  /// Transcribes a WAV or FLAC file.
  [[nodiscard]] Transcript transcribe(const std::filesystem::path& file,
                                      const TranscribeOptions& options = {}) const;

  /// For training through `model()`: the log-mel spectrogram, [bins, frames] on the CPU. Sound of
  /// under 30 seconds is padded with silence.
  [[nodiscard]] Tensor features(const Tensor& samples, std::int64_t sample_rate) const;

 private:
  Transcriber(TextTask task, detail::TranscriberSettings settings);

  std::shared_ptr<const detail::TranscriberSettings> settings_;
};

}  // namespace wick::models
