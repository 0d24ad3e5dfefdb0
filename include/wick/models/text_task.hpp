// What the tasks on text share.
#pragma once

#include <wick/models/tokenizer.hpp>
#include <wick/models/transformer.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>

namespace wick::models {

class TextNetwork;
struct TextTaskAccess;

/// What to do with a text that has more than `max_seq_length()` tokens.
enum class LongTexts : std::uint8_t {
  /// The call fails with an error that names the text and its length.
  Refuse,
  /// The tokens that do not fit are left out, as sentence-transformers does.
  Truncate,
  /// The text is split into consecutive windows, whose results are averaged by their token counts.
  Average
};

/// A network with its tokenizer. The network is a transformer, or the graph of an ONNX file. The
/// task's parameters are the network's, under the same names.
/// Any number of threads may use one, while none trains it.
class WICK_API TextTask : public nn::Module {
 public:
  /// `max_seq_length` is lowered to the number of positions that the model has.
  TextTask(Transformer model, const Tokenizer& tokenizer, std::int64_t max_seq_length);

  void members(nn::Members& member) override;

  /// The most tokens that the model reads at once, with the special ones.
  [[nodiscard]] std::int64_t max_seq_length() const { return max_seq_length_; }
  /// It is an error if the network is an ONNX graph.
  [[nodiscard]] Transformer& model();
  [[nodiscard]] const Transformer& model() const;
  [[nodiscard]] const Tokenizer& tokenizer() const { return tokenizer_; }

  /// As `Transformer::save_pretrained`, with the tokenizer and the task's own files. It is an
  /// error if the network is an ONNX graph.
  void save_pretrained(const std::filesystem::path& folder) const;

 private:
  friend struct TextTaskAccess;

  TextTask(std::shared_ptr<TextNetwork> network, const Tokenizer& tokenizer,
           std::int64_t max_seq_length);
  virtual void write_own_files(const std::filesystem::path& /*folder*/) const {}

  std::shared_ptr<TextNetwork> network_;
  Tokenizer tokenizer_;
  std::int64_t max_seq_length_;
};

}  // namespace wick::models
