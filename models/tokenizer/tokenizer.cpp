// The pipeline of Hugging Face's `tokenizers`: added tokens, normalizer, pre-tokenizer, subword
// model, truncation, post-processor and padding.
#include <wick/from_values.hpp>
#include <wick/models/tokenizer.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/fail.hpp"
#include "models/hub/model_folder.hpp"
#include "models/tokenizer/added_tokens.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/config_agreement.hpp"
#include "models/tokenizer/decoder.hpp"
#include "models/tokenizer/lengths.hpp"
#include "models/tokenizer/subword_model.hpp"

namespace wick::models {
namespace {

using Ids = std::vector<std::int64_t>;

std::unique_ptr<SubwordModel> read_model(const Json& file) {
  file["version"].allow_only({R"("1.0")"});
  const Json model = file["model"];
  if (!model.is_object()) model.refuse("but a tokenizer.json has an object there");
  // Old files have no type, so it is inferred from their keys.
  std::string_view implied = model["vocab"].is_array() ? "Unigram" : "WordLevel";
  if (model.contains("max_input_chars_per_word")) implied = "WordPiece";
  if (model.contains("merges")) implied = "BPE";
  if (model["type"].is_null() && implied != "WordPiece" && implied != "BPE")
    model["type"].refuse(
        text("and the keys are those of {}, which Wick does not support", implied));
  using Reader = std::unique_ptr<SubwordModel> (*)(const Json&);
  return read_choice<Reader>(model["type"], {{"WordPiece", read_word_piece}, {"BPE", read_bpe}},
                             implied)(model);
}

/// Throws unless the text is valid UTF-8. `row` is its index in a batch.
void check_text(std::string_view input, std::string_view name,
                std::optional<std::size_t> row = {}) {
  const std::size_t valid = valid_utf8_length(input);
  if (valid == input.size()) return;
  fail(ErrorKind::Value, "{}{} is not valid UTF-8: it has 0x{:02X} at offset {}", name,
       row ? text(" at index {}", *row) : "", static_cast<unsigned char>(input[valid]), valid);
}

BatchEncoding to_tensors(const std::vector<Encoding>& rows) {
  const std::int64_t length = rows.empty() ? 0 : std::ssize(rows[0].input_ids);
  const auto stack = [&](Ids Encoding::* list) {
    Ids values;
    values.reserve(rows.size() * length);
    for (const Encoding& row : rows) {
      check_cancellation();
      values.insert(values.end(), (row.*list).begin(), (row.*list).end());
    }
    return tensor(values).view({std::ssize(rows), length});
  };
  return {stack(&Encoding::input_ids), stack(&Encoding::attention_mask),
          stack(&Encoding::token_type_ids)};
}

}  // namespace

struct Tokenizer::Pipeline {
  /// `config` is the tokenizer_config.json, or null.
  explicit Pipeline(const Json& file, const Json& config = Json::parse("null", ""))
      : model(read_model(file)),
        normalizer(file["normalizer"]),
        added(file["added_tokens"], model->vocabulary(), normalizer),
        pre_tokenizer(read_pre_tokenizer(file["pre_tokenizer"], !normalizer.empty())),
        post_processor(file["post_processor"]),
        lengths(LengthDefaults::read(file, config)),
        decoder(file["decoder"]) {
    const Json pad = config["pad_token"];
    if (const Json name = pad.is_object() ? pad["content"] : pad; name.is_string()) {
      if (const std::optional<TokenId> id = find(name.view())) lengths.pad_id = id;
    }
    for (const std::string_view usual : {"[PAD]", "<pad>"}) {
      const AddedToken* token = added.find(usual);
      if (!lengths.pad_id && token != nullptr) lengths.pad_id = token->id;
    }
  }

  [[nodiscard]] std::optional<TokenId> find(std::string_view token) const {
    if (const AddedToken* known = added.find(token)) return known->id;
    return model->vocabulary().find(token);
  }

  [[nodiscard]] Ids tokenize(std::string_view text) const {
    check_cancellation();
    Ids ids;
    CancellationPoll poll;
    const SubwordModel::WordEncoder encode_word = model->word_encoder();
    const TokenFinder::TokenSink add_token = [&](TokenId id) { ids.push_back(id); };
    const PieceSink add_word = [&](Piece word) {
      poll(word.text.size());
      encode_word(word.text, ids);
    };
    const PieceSink add_words = [&](Piece piece) { pre_tokenizer(piece, add_word); };
    added.in_raw_text().split({text, true}, add_token, [&](Piece raw) {
      added.in_normalized_text().split({normalizer(raw.text), raw.is_first}, add_token, add_words);
    });
    return ids;
  }

  /// Encodes `count` rows, whose tokens come from `tokenize_row`, and truncates and pads them.
  std::vector<Encoding> encode(std::size_t count, const EncodeOptions& options,
                               const std::function<Sequences(std::size_t)>& tokenize_row) const {
    const Truncation truncate(options, lengths);
    const Padding pad(options, lengths);
    std::vector<Encoding> rows;
    std::int64_t longest = 0;
    for (std::size_t row = 0; row < count; ++row) {
      Sequences sequences = tokenize_row(row);
      const std::int64_t special_count = post_processor.special_count(sequences.second.has_value());
      truncate.apply(sequences, options.add_special_tokens ? special_count : 0);
      rows.push_back(post_processor(sequences, options.add_special_tokens));
      longest = std::max<int64_t>(longest, std::ssize(rows.back().input_ids));
    }
    for (Encoding& row : rows) {
      check_cancellation();
      pad.apply(row, pad.length(longest));
    }
    return rows;
  }

  /// Looks up the tokens to decode. It skips unknown ids, and special tokens if the options say so.
  [[nodiscard]] Decoder::Tokens tokens_of(std::span<const std::int64_t> ids,
                                          const DecodeOptions& options) const {
    Decoder::Tokens tokens;
    tokens.reserve(ids.size());
    for (const std::int64_t id : ids) {
      if (id < 0) fail(ErrorKind::Index, "cannot decode the negative id {}", id);
      if (const AddedToken* token = added.find(id)) {
        if (!token->special || !options.skip_special_tokens) tokens.push_back(token->content);
      } else if (const auto known = model->vocabulary().token(id)) {
        tokens.emplace_back(*known);
      }
    }
    return tokens;
  }

  std::unique_ptr<SubwordModel> model;
  Normalizer normalizer;
  AddedTokens added;
  PreTokenizer pre_tokenizer;
  PostProcessor post_processor;
  LengthDefaults lengths;
  Decoder decoder;
};

Tokenizer::Tokenizer(std::shared_ptr<const Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}

Tokenizer Tokenizer::from_pretrained(std::string_view name, const FolderOptions& options) {
  const ModelFolder folder(name, options.files, Download::Settings);
  const Json file = folder.json("tokenizer.json");
  const Json config = folder.optional_json("tokenizer_config.json");
  Tokenizer tokenizer(std::make_shared<Pipeline>(file, config));
  check_agreement(config, file, tokenizer);
  return tokenizer;
}

Tokenizer Tokenizer::from_file(const std::filesystem::path& path) {
  return Tokenizer(std::make_shared<Pipeline>(disk_source()->json(path.string())));
}

Tokenizer Tokenizer::from_json(std::string_view json) {
  return Tokenizer(std::make_shared<Pipeline>(Json::parse(json, "tokenizer.json")));
}

Encoding Tokenizer::encode(std::string_view text, const EncodeOptions& options) const {
  check_text(text, "the text");
  return std::move(pipeline_->encode(1, options, [&](std::size_t /*row*/) {
    return Sequences{pipeline_->tokenize(text), std::nullopt};
  })[0]);
}

Encoding Tokenizer::encode_pair(std::string_view first, std::string_view second,
                                const EncodeOptions& options) const {
  check_text(first, "the first text");
  check_text(second, "the second text");
  return std::move(pipeline_->encode(1, options, [&](std::size_t /*row*/) {
    return Sequences{pipeline_->tokenize(first), pipeline_->tokenize(second)};
  })[0]);
}

BatchEncoding Tokenizer::encode_batch(std::span<const std::string> texts,
                                      const EncodeOptions& options) const {
  return to_tensors(pipeline_->encode(texts.size(), options, [&](std::size_t row) {
    check_text(texts[row], "the text", row);
    return Sequences{pipeline_->tokenize(texts[row]), std::nullopt};
  }));
}

BatchEncoding Tokenizer::encode_pair_batch(std::span<const std::string> first,
                                           std::span<const std::string> second,
                                           const EncodeOptions& options) const {
  if (first.size() != second.size())
    fail(ErrorKind::Value, "cannot pair {} first texts with {} second", first.size(),
         second.size());
  return to_tensors(pipeline_->encode(first.size(), options, [&](std::size_t row) {
    check_text(first[row], "the first text", row);
    check_text(second[row], "the second text", row);
    return Sequences{pipeline_->tokenize(first[row]), pipeline_->tokenize(second[row])};
  }));
}

std::string Tokenizer::decode(std::span<const std::int64_t> ids,
                              const DecodeOptions& options) const {
  // Decoding in chunks bounds how many tokens are strings at a time, and allows cancellation.
  constexpr std::size_t kPart = 4096;
  Decoder decoder = pipeline_->decoder;
  std::string decoded;
  for (; ids.size() > kPart; ids = ids.subspan(kPart)) {
    check_cancellation();
    decoded += decoder(pipeline_->tokens_of(ids.first(kPart), options), false);
  }
  decoded += decoder(pipeline_->tokens_of(ids, options), true);
  return decoded;
}

std::optional<std::int64_t> Tokenizer::token_to_id(std::string_view token) const {
  return pipeline_->find(token);
}

std::optional<std::string> Tokenizer::id_to_token(std::int64_t id) const {
  if (const AddedToken* added = pipeline_->added.find(id)) return added->content;
  return std::optional<std::string>(pipeline_->model->vocabulary().token(id));
}

std::int64_t Tokenizer::vocab_size() const {
  return pipeline_->model->vocabulary().size() + pipeline_->added.extra();
}

const PostProcessor& post_processor_of(const Tokenizer& tokenizer) {
  return tokenizer.pipeline_->post_processor;
}

struct DecodeStream::State {
  std::shared_ptr<const Tokenizer::Pipeline> pipeline;
  DecodeOptions options;
  Decoder decoder;
};

DecodeStream::DecodeStream(const Tokenizer& tokenizer, const DecodeOptions& options)
    : state_(new State{tokenizer.pipeline_, options, tokenizer.pipeline_->decoder}) {}
DecodeStream::DecodeStream(DecodeStream&& other) noexcept = default;
DecodeStream& DecodeStream::operator=(DecodeStream&& other) noexcept = default;
DecodeStream::~DecodeStream() = default;

std::string DecodeStream::step(std::int64_t id) {
  return state_->decoder(state_->pipeline->tokens_of({&id, 1}, state_->options), false);
}

std::string DecodeStream::finish() {
  return std::exchange(state_->decoder, state_->pipeline->decoder)({}, true);
}

}  // namespace wick::models
