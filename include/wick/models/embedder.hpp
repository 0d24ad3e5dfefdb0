#pragma once

#include <wick/models/bert.hpp>
#include <wick/models/tokenizer.hpp>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace wick::detail {
struct EmbedderSettings;
}

namespace wick::models {

/// From texts to vectors, as sentence-transformers does it: a tokenizer, a BERT, and the model's
/// own pooling and normalisation. Its parameters are the BERT's, under the same names.
class WICK_API Embedder : public nn::Module {
 public:
  /// In eval mode. A plain BERT, with no modules.json, gives the mean over its tokens.
  [[nodiscard]] static Embedder from_pretrained(std::string_view name,
                                                const PretrainedOptions& options = {});

  void members(nn::Members& member) override { member("", model_); }

  /// [texts, dimension], in float32 or wider, on the model's device. No gradient is recorded.
  [[nodiscard]] Tensor embed(std::span<const std::string> texts) const;
  [[nodiscard]] Tensor embed(std::initializer_list<std::string> texts) const {
    return embed(std::span(texts));
  }
  /// The same, with gradients.
  [[nodiscard]] Tensor forward(std::span<const std::string> texts) const;
  [[nodiscard]] Tensor forward(std::initializer_list<std::string> texts) const {
    return forward(std::span(texts));
  }

  [[nodiscard]] std::int64_t dimension() const;
  /// A longer text is cut to this many tokens.
  [[nodiscard]] std::int64_t max_seq_length() const;
  [[nodiscard]] const Bert& model() const { return model_; }
  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }

 private:
  Embedder(Bert model, const Tokenizer& tokenizer, detail::EmbedderSettings settings);

  Bert model_;
  Tokenizer tokenizer_;
  std::shared_ptr<const detail::EmbedderSettings> settings_;
};

}  // namespace wick::models
