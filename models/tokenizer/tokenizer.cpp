#include <wick/from_values.hpp>
#include <wick/models/tokenizer.hpp>
#include <wick/text.hpp>

#include <utility>

#include "base/fail.hpp"
#include "models/hub/model_folder.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/control_tokens.hpp"
#include "models/tokenizer/pipeline.hpp"
#include "models/tokenizer/saved_files.hpp"
#include "models/tokenizer/windows.hpp"

namespace wick::models {
namespace {

/// Throws unless the text is valid UTF-8. `row` is its index in a batch.
void check_text(std::string_view input, std::string_view name,
                std::optional<std::size_t> row = {}) {
  const std::size_t valid = valid_utf8_length(input);
  if (valid == input.size()) return;
  fail(ErrorKind::Value, "{}{} is not valid UTF-8: it has 0x{:02X} at offset {}", name,
       row ? text(" at index {}", *row) : "", static_cast<unsigned char>(input[valid]), valid);
}

void refuse_offsets(const EncodeOptions& options) {
  if (options.return_offsets)
    fail(ErrorKind::Value, "a batch has no offsets: use return_offsets with encode or encode_pair");
}

BatchEncoding to_tensors(const std::vector<Encoding>& rows) {
  const std::int64_t length = rows.empty() ? 0 : std::ssize(rows[0].input_ids);
  const auto stack = [&](TokenIds Encoding::* list) {
    TokenIds values;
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

struct Tokenizer::Pipeline : TokenPipeline {
  explicit Pipeline(TokenizerRecipe recipe)
      : TokenPipeline(recipe), files(recipe), chat_templates(std::move(recipe.chat_templates)) {}

  SavedFiles files;
  ChatTemplates chat_templates;
};

Tokenizer::Tokenizer(std::shared_ptr<const Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}

Tokenizer Tokenizer::from_pretrained(std::string_view name, const FolderOptions& options) {
  const ModelFolder folder(name, options.files, Download::Settings);
  return Tokenizer(std::make_shared<Pipeline>(TokenizerRecipe::from_folder(folder)));
}

Tokenizer Tokenizer::from_file(const std::filesystem::path& path) {
  const Json file = disk_source()->json(path.string());
  return Tokenizer(std::make_shared<Pipeline>(TokenizerRecipe::from_file(file)));
}

Tokenizer Tokenizer::from_json(std::string_view json) {
  const Json file = Json::parse(json, "tokenizer.json");
  return Tokenizer(std::make_shared<Pipeline>(TokenizerRecipe::from_file(file)));
}

void Tokenizer::save_pretrained(const std::filesystem::path& folder) const {
  pipeline_->files.write(folder, *pipeline_, pipeline_->chat_templates);
}

Encoding Tokenizer::encode(std::string_view text, const EncodeOptions& options) const {
  check_text(text, "the text");
  return pipeline_->encode(text, std::nullopt, options);
}

Encoding Tokenizer::encode_pair(std::string_view first, std::string_view second,
                                const EncodeOptions& options) const {
  check_text(first, "the first text");
  check_text(second, "the second text");
  return pipeline_->encode(first, second, options);
}

BatchEncoding Tokenizer::encode_batch(std::span<const std::string> texts,
                                      const EncodeOptions& options) const {
  refuse_offsets(options);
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
  refuse_offsets(options);
  return to_tensors(pipeline_->encode(first.size(), options, [&](std::size_t row) {
    check_text(first[row], "the first text", row);
    check_text(second[row], "the second text", row);
    return Sequences{pipeline_->tokenize(first[row]), pipeline_->tokenize(second[row])};
  }));
}

std::vector<TextSpan> Tokenizer::split(std::string_view document,
                                       const WindowOptions& options) const {
  check_text(document, "the document");
  return split_into_windows(*pipeline_, document, options);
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

std::optional<std::string> Tokenizer::get_chat_template(const ChatTemplateOptions& options) const {
  return std::optional<std::string>(pipeline_->chat_templates.choose(options));
}

std::vector<std::int64_t> Tokenizer::apply_chat_template(std::span<const ChatMessage> messages,
                                                         const ChatTemplateOptions& options) const {
  const ChatTemplates& templates = pipeline_->chat_templates;
  const AuthoredPrompt prompt = templates.render(messages, options);
  ControlTokenGuard guard(prompt, pipeline_->added, [&](std::string_view tag) {
    return templates.mention(tag) || templates.choose(options)->find(tag) != std::string_view::npos;
  });
  return pipeline_->tokenize(prompt.text,
                             [&](TokenId id, Piece match) { return guard.allows(id, match); });
}

std::string Tokenizer::render_chat_template(std::span<const ChatMessage> messages,
                                            const ChatTemplateOptions& options) const {
  return pipeline_->chat_templates.render(messages, options).text;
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
