#pragma once

#include <wick/models/bert.hpp>
#include <wick/models/tokenizer.hpp>

#include <cstdint>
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

/// What to do with a text that has more than `max_seq_length()` tokens.
enum class LongTexts : std::uint8_t {
  /// The call fails with an error that names the text and its length.
  Refuse,
  /// The tokens that do not fit are left out, as sentence-transformers does.
  Truncate,
  /// The text is split into consecutive windows, whose vectors are averaged by their token counts.
  Average
};

struct EmbedderOptions {
  /// Overrides the pooling in the model's files. It is required if they name none.
  std::optional<Pooling> pooling = {};
  LongTexts long_texts = LongTexts::Refuse;
};

/// Computes sentence embeddings as sentence-transformers does, with a tokenizer, a BERT, and the
/// model's own pooling and normalisation. Its parameters are the BERT's, under the same names.
class WICK_API Embedder : public nn::Module {
 public:
  /// Loads a model in eval mode.
  [[nodiscard]] static Embedder from_pretrained(std::string_view name,
                                                const PretrainedOptions& options = {},
                                                const EmbedderOptions& embedding = {});

  void members(nn::Members& member) override { member("", model_); }

  /// Returns [texts, dimension], in float32 or wider, on the model's device. No gradient is
  /// recorded, and no dropout is applied, even after `train()`.
  [[nodiscard]] Tensor embed(std::span<const std::string> texts) const;
  [[nodiscard]] Tensor embed(std::initializer_list<std::string> texts) const {
    return embed(std::span(texts));
  }
  /// Like `embed`, for training: it records gradients, and applies dropout after `train()`.
  [[nodiscard]] Tensor forward(std::span<const std::string> texts) const;
  [[nodiscard]] Tensor forward(std::initializer_list<std::string> texts) const {
    return forward(std::span(texts));
  }

  [[nodiscard]] std::int64_t dimension() const;
  /// The most tokens that the model reads at once.
  [[nodiscard]] std::int64_t max_seq_length() const;
  /// Counts tokens as `max_seq_length()` does, with the special tokens and the default prompt.
  [[nodiscard]] std::int64_t count_tokens(std::string_view text) const;
  [[nodiscard]] const Bert& model() const { return model_; }
  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }

 private:
  Embedder(Bert model, const Tokenizer& tokenizer, detail::EmbedderSettings settings);

  Bert model_;
  Tokenizer tokenizer_;
  std::shared_ptr<const detail::EmbedderSettings> settings_;
};

}  // namespace wick::models
