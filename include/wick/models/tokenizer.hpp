// Text to token ids and back, as Hugging Face's `tokenizers` does it.
#pragma once

#include <wick/models/chat_template.hpp>
#include <wick/models/file_system.hpp>
#include <wick/tensor.hpp>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

class PostProcessor;

enum class PaddingStrategy : std::uint8_t { DoNotPad, Longest, MaxLength };
enum class TruncationStrategy : std::uint8_t { DoNotTruncate, LongestFirst, OnlyFirst, OnlySecond };
enum class TextSide : std::uint8_t { Right, Left };

/// Nothing is truncated or padded unless an option asks for it. The tokenizer's files then supply
/// the length, the sides and the pad id that are not set here.
struct EncodeOptions {
  bool add_special_tokens = true;
  std::optional<PaddingStrategy> padding = {};
  std::optional<TruncationStrategy> truncation = {};
  /// The length to truncate to, special tokens included, and to pad to under `MaxLength`.
  /// It turns truncation on, unless `truncation` is given.
  std::optional<std::int64_t> max_length = {};
  std::optional<std::int64_t> pad_to_multiple_of = {};
  std::optional<TextSide> padding_side = {};
  std::optional<TextSide> truncation_side = {};
  /// The default comes from the tokenizer's files. If they name none, it is the id of the added
  /// token "[PAD]" or "<pad>", or else 0.
  std::optional<std::int64_t> pad_id = {};
  /// Fills `offsets`, `word_ids` and `sequence_ids`. A batch cannot have them.
  bool return_offsets = false;
};

struct WindowOptions {
  /// The most tokens in a window, special tokens included.
  std::int64_t max_tokens = 256;
  /// The most tokens that a window shares with the one before it.
  std::int64_t overlap = 32;
};

struct DecodeOptions {
  bool skip_special_tokens = true;
};

/// The bytes of a text from `start` up to, but not including, `end`.
struct TextSpan {
  std::int64_t start = 0;
  std::int64_t end = 0;

  friend bool operator==(const TextSpan&, const TextSpan&) = default;
};

/// The encoding of one text or pair. Each list has an item for each token, but the last three are
/// empty without the option `return_offsets`.
struct Encoding {
  std::vector<std::int64_t> input_ids;
  /// 1 for a token, and 0 for padding.
  std::vector<std::int64_t> attention_mask;
  /// The segment ids, which tell a model such as BERT which text of a pair each token is from.
  std::vector<std::int64_t> token_type_ids;
  /// Where each token is in its text, in whole characters. Padding and the special tokens that
  /// encoding adds have {0, 0} here, and -1 in the next two lists.
  std::vector<TextSpan> offsets;
  /// Which word of its text each token is from.
  std::vector<std::int64_t> word_ids;
  /// 0 for a token of the first text, and 1 for one of the second.
  std::vector<std::int64_t> sequence_ids;
};

/// The encodings of a batch, as int64 tensors of [texts, length] on the default device.
struct BatchEncoding {
  Tensor input_ids;
  Tensor attention_mask;
  Tensor token_type_ids;
};

/// A WordPiece, BPE or Unigram tokenizer. It is immutable, copies share it, and any number of
/// threads may use it. Text is UTF-8: invalid bytes are an error. `CancelWhen` stops encoding,
/// splitting and decoding.
class WICK_API Tokenizer {
 public:
  /// Reads a model's tokenizer_config.json, and its tokenizer.json, or else its vocab.txt, or else
  /// its vocab.json and merges.txt. `name` is as for `find_model`.
  [[nodiscard]] static Tokenizer from_pretrained(std::string_view name,
                                                 const FolderOptions& options = {});
  [[nodiscard]] static Tokenizer from_file(const std::filesystem::path& path);
  /// Parses the contents of a tokenizer.json.
  [[nodiscard]] static Tokenizer from_json(std::string_view json);

  /// Writes the tokenizer's files into a folder that exists, for `from_pretrained` and for
  /// transformers' AutoTokenizer. Each file is replaced atomically.
  void save_pretrained(const std::filesystem::path& folder) const;

  // There is no move, which would leave a handle without a tokenizer.
  Tokenizer(const Tokenizer&) = default;
  Tokenizer& operator=(const Tokenizer&) = default;
  ~Tokenizer() = default;

  [[nodiscard]] Encoding encode(std::string_view text, const EncodeOptions& options = {}) const;
  [[nodiscard]] Encoding encode_pair(std::string_view first, std::string_view second,
                                     const EncodeOptions& options = {}) const;

  /// Gives a row for each text. Rows are always padded, at least to the length of the longest.
  [[nodiscard]] BatchEncoding encode_batch(std::span<const std::string> texts,
                                           const EncodeOptions& options = {}) const;
  [[nodiscard]] BatchEncoding encode_batch(std::initializer_list<std::string> texts,
                                           const EncodeOptions& options = {}) const {
    return encode_batch(std::span(texts), options);
  }
  /// Row i is the pair of `first[i]` and `second[i]`.
  [[nodiscard]] BatchEncoding encode_pair_batch(std::span<const std::string> first,
                                                std::span<const std::string> second,
                                                const EncodeOptions& options = {}) const;

  /// Cuts a document into overlapping windows, each of which encodes to at most `max_tokens`. Cuts
  /// are between words where possible, and never inside a character. Only white space is left out.
  [[nodiscard]] std::vector<TextSpan> split(std::string_view document,
                                            const WindowOptions& options = {}) const;

  /// Bytes that form no character become U+FFFD. An id with no token gives no text, because many
  /// models have more rows than their tokenizer has tokens. A negative one is an error.
  [[nodiscard]] std::string decode(std::span<const std::int64_t> ids,
                                   const DecodeOptions& options = {}) const;
  [[nodiscard]] std::string decode(std::initializer_list<std::int64_t> ids,
                                   const DecodeOptions& options = {}) const {
    return decode(std::span(ids), options);
  }

  /// The source of the chat template that these options choose, or nothing if the model has none.
  [[nodiscard]] std::optional<std::string> get_chat_template(
      const ChatTemplateOptions& options = {}) const;
  /// The ids of a chat's prompt. Only the template writes control tokens: where a message, a tool
  /// or a variable spells one, it is encoded as plain text.
  [[nodiscard]] std::vector<std::int64_t> apply_chat_template(
      std::span<const ChatMessage> messages, const ChatTemplateOptions& options = {}) const;
  [[nodiscard]] std::vector<std::int64_t> apply_chat_template(
      std::initializer_list<ChatMessage> messages, const ChatTemplateOptions& options = {}) const {
    return apply_chat_template(std::span(messages), options);
  }
  /// The text of that prompt, for reading. `encode` would take control tokens from anywhere in it.
  [[nodiscard]] std::string render_chat_template(std::span<const ChatMessage> messages,
                                                 const ChatTemplateOptions& options = {}) const;
  [[nodiscard]] std::string render_chat_template(std::initializer_list<ChatMessage> messages,
                                                 const ChatTemplateOptions& options = {}) const {
    return render_chat_template(std::span(messages), options);
  }

  /// Tokens are spelled as in the file, as "##ing" or "Ġthe".
  [[nodiscard]] std::optional<std::int64_t> token_to_id(std::string_view token) const;
  [[nodiscard]] std::optional<std::string> id_to_token(std::int64_t id) const;
  /// The number of tokens, including the added ones.
  [[nodiscard]] std::int64_t vocab_size() const;

 private:
  friend class DecodeStream;
  friend const PostProcessor& post_processor_of(const Tokenizer& tokenizer);
  struct Pipeline;

  explicit Tokenizer(std::shared_ptr<const Pipeline> pipeline);

  std::shared_ptr<const Pipeline> pipeline_;
};

/// Decodes ids incrementally. The pieces are whole characters, and join to what `decode` gives. To
/// continue a prompt, step through its ids first: some tokenizers drop a text's first space.
class WICK_API DecodeStream {
 public:
  explicit DecodeStream(const Tokenizer& tokenizer, const DecodeOptions& options = {});
  DecodeStream(DecodeStream&& other) noexcept;
  DecodeStream& operator=(DecodeStream&& other) noexcept;
  ~DecodeStream();

  /// The text that `id` completes, which may be empty.
  std::string step(std::int64_t id);
  /// Returns the text that was still held back, and resets the stream.
  [[nodiscard]] std::string finish();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace wick::models
