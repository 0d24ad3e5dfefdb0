// What the tasks on text share.
#pragma once

#include <wick/models/tokenizer.hpp>
#include <wick/models/transformer.hpp>

#include <cstdint>
#include <filesystem>

namespace wick::models {

/// What to do with a text that has more than `max_seq_length()` tokens.
enum class LongTexts : std::uint8_t {
  /// The call fails with an error that names the text and its length.
  Refuse,
  /// The tokens that do not fit are left out, as sentence-transformers does.
  Truncate,
  /// The text is split into consecutive windows, whose results are averaged by their token counts.
  Average
};

/// A transformer with its tokenizer. Its parameters are the transformer's, under the same names.
/// Any number of threads may use one, while none trains it.
class WICK_API TextTask : public nn::Module {
 public:
  /// `max_seq_length` is lowered to the number of positions that the model has.
  TextTask(Transformer model, const Tokenizer& tokenizer, std::int64_t max_seq_length);

  void members(nn::Members& member) override { member("", model_); }

  /// The most tokens that the model reads at once, with the special ones.
  [[nodiscard]] std::int64_t max_seq_length() const { return max_seq_length_; }
  [[nodiscard]] Transformer& model() { return model_; }
  [[nodiscard]] const Transformer& model() const { return model_; }
  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }

  /// As `Transformer::save_pretrained`, with the tokenizer and the task's own files.
  void save_pretrained(const std::filesystem::path& folder) const;

 private:
  virtual void write_own_files(const std::filesystem::path& /*folder*/) const {}

  Transformer model_;
  Tokenizer tokenizer_;
  std::int64_t max_seq_length_;
};

}  // namespace wick::models
