#pragma once

#include <wick/models/text_task.hpp>
#include <wick/nn/sequential.hpp>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace wick::detail {
struct EmbedderSettings;
}

namespace wick::models {

/// How the hidden states of a text's tokens are pooled into one vector, as in
/// sentence-transformers.
enum class Pooling : std::uint8_t { Cls, Max, Mean, MeanSqrtLength, WeightedMean, LastToken };

struct EmbedderOptions {
  /// Overrides the pooling in the model's files. It is required if they name none.
  std::optional<Pooling> pooling = {};
  LongTexts long_texts = LongTexts::Refuse;
};

/// A prompt is a prefix that the model expects before a text. Set at most one of these, to replace
/// the model's default prompt.
struct EmbedOptions {
  /// The name of one of the model's prompts, such as "query".
  std::optional<std::string> prompt_name = {};
  /// The prefix itself, such as "query: ".
  std::optional<std::string> prompt = {};
};

/// Computes sentence embeddings as sentence-transformers does, with the model's own pooling, Dense
/// modules and normalisation. With CLIP, it gives the vectors of the text tower.
class WICK_API Embedder : public TextTask {
 public:
  /// Loads a model in eval mode.
  [[nodiscard]] static Embedder from_pretrained(std::string_view name,
                                                const PretrainedOptions& options = {},
                                                const EmbedderOptions& embedding = {});

  /// The weights of the first Dense module are under "dense.0", and so on.
  void members(nn::Members& member) override;

  /// Returns [texts, dimension], in float32 or wider, on the model's device. No gradient is
  /// recorded, and no dropout is applied, even after `train()`.
  [[nodiscard]] Tensor embed(std::span<const std::string> texts,
                             const EmbedOptions& options = {}) const;
  [[nodiscard]] Tensor embed(std::initializer_list<std::string> texts,
                             const EmbedOptions& options = {}) const {
    return embed(std::span(texts), options);
  }
  /// Like `embed`, for training: it records gradients, and applies dropout after `train()`.
  [[nodiscard]] Tensor forward(std::span<const std::string> texts,
                               const EmbedOptions& options = {}) const;
  [[nodiscard]] Tensor forward(std::initializer_list<std::string> texts,
                               const EmbedOptions& options = {}) const {
    return forward(std::span(texts), options);
  }

  [[nodiscard]] std::int64_t dimension() const;
  /// Counts tokens as `max_seq_length()` does, with the special tokens and the prompt.
  [[nodiscard]] std::int64_t count_tokens(std::string_view text,
                                          const EmbedOptions& options = {}) const;

 private:
  Embedder(TextTask task, detail::EmbedderSettings settings, nn::Sequential dense);
  void write_own_files(const std::filesystem::path& folder) const override;

  std::shared_ptr<const detail::EmbedderSettings> settings_;
  nn::Sequential dense_;
};

}  // namespace wick::models
