#include "models/tokenizer/pipeline.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {

TokenPipeline::TokenPipeline(TokenizerRecipe& recipe)
    : model(std::move(recipe.model)),
      normalizer(recipe.normalizer),
      added(recipe.added_tokens, model->vocabulary(), normalizer),
      pre_tokenizer(read_pre_tokenizer(recipe.pre_tokenizer, !normalizer.empty())),
      post_processor(recipe.post_processor),
      lengths(LengthDefaults::read(recipe.truncation, recipe.padding, recipe.config)),
      decoder(recipe.decoder),
      needs_origins_(!normalizer.empty() && marks_first_word(recipe.pre_tokenizer)) {
  if (recipe.pad_token) {
    if (const std::optional<TokenId> id = find(*recipe.pad_token)) lengths.pad_id = id;
  }
  for (const std::string_view usual : {"[PAD]", "<pad>"}) {
    const AddedToken* token = added.find(usual);
    if (!lengths.pad_id && token != nullptr) lengths.pad_id = token->id;
  }
}

std::optional<TokenId> TokenPipeline::find(std::string_view token) const {
  if (const AddedToken* known = added.find(token)) return known->id;
  return model->vocabulary().find(token);
}

void TokenPipeline::each_word(std::string_view text, bool with_origins,
                              const TokenFinder::TokenSink& on_token, const PieceSink& on_word,
                              const TokenFinder::TokenFilter& allows) const {
  check_cancellation();
  const std::vector<ByteOrigin> origins =
      with_origins ? own_origins(text) : std::vector<ByteOrigin>();
  const PieceSink split_words = [&](Piece piece) { pre_tokenizer(piece, on_word); };
  const Piece whole{text, true, with_origins ? origins.data() : nullptr};
  const PieceSink normalize = [&](Piece raw) {
    added.in_normalized_text().split(normalizer(raw).piece(raw.is_first), on_token, split_words,
                                     allows);
  };
  added.in_raw_text().split(whole, on_token, normalize, allows);
}

TokenIds TokenPipeline::tokenize(std::string_view text) const {
  TokenIds ids;
  CancellationPoll poll;
  const SubwordModel::WordEncoder encode_word = model->word_encoder();
  each_word(
      text, needs_origins_, [&](TokenId id, Piece /*match*/) { ids.push_back(id); },
      [&](Piece word) {
        poll(word.text.size());
        encode_word(word.text, ids, nullptr);
      });
  return ids;
}

TokenIds TokenPipeline::tokenize(std::string_view text,
                                 const TokenFinder::TokenFilter& allows) const {
  TokenIds ids;
  TokenIds word_ids;
  WordSpans spans;
  CancellationPoll poll;
  const SubwordModel::WordEncoder encode_word = model->word_encoder();
  // The model's own vocabulary may have the token too, as a Unigram's has "</s>". It is then
  // spelled out a character at a time. The unknown token passes where it stands for other text.
  const auto add_from_model = [&](TokenId id, Piece word, WordSpan span) {
    const AddedToken* token = added.find(id);
    const std::size_t end = std::min(span.end, word.text.size());
    const Piece match = span.begin < end ? word.part(span.begin, end) : word;
    if (token == nullptr || allows(id, match) ||
        (id == model->unknown_token() && match.text != token->content)) {
      ids.push_back(id);
      return;
    }
    const std::string_view spelling = token->content;
    if (count_characters(spelling) == 1) {
      fail(ErrorKind::Value,
           "a message has {}, which this model can encode only as a control token",
           quoted_name(spelling));
    }
    for (std::size_t at = 0, next = 0; at < spelling.size(); at = next) {
      next_character(spelling, next);
      encode_word(spelling.substr(at, next - at), ids, nullptr);
    }
  };
  const PieceSink add_word = [&](Piece word) {
    poll(word.text.size());
    word_ids.clear();
    spans.clear();
    encode_word(word.text, word_ids, &spans);
    for (std::size_t i = 0; i < word_ids.size(); ++i) add_from_model(word_ids[i], word, spans[i]);
  };
  each_word(text, true, [&](TokenId id, Piece /*match*/) { ids.push_back(id); }, add_word, allows);
  return ids;
}

std::vector<LocatedToken> TokenPipeline::locate(std::string_view text) const {
  std::vector<LocatedToken> tokens;
  std::int64_t words = 0;
  TokenIds ids;
  WordSpans spans;
  CancellationPoll poll;
  const SubwordModel::WordEncoder encode_word = model->word_encoder();
  const auto add_token = [&](TokenId id, Piece match) {
    tokens.push_back(locate_token(id, match.text, match, {0, match.text.size()}, words++));
  };
  each_word(text, true, add_token, [&](Piece word) {
    poll(word.text.size());
    ids.clear();
    spans.clear();
    encode_word(word.text, ids, &spans);
    for (std::size_t i = 0; i < ids.size(); ++i, poll()) {
      const std::string_view spelling = model->vocabulary().token(ids[i]).value_or("");
      tokens.push_back(locate_token(ids[i], spelling, word, spans[i], words));
    }
    ++words;
  });
  return tokens;
}

std::vector<Encoding> TokenPipeline::encode(
    std::size_t count, const EncodeOptions& options,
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

Encoding TokenPipeline::encode(std::string_view first, std::optional<std::string_view> second,
                               const EncodeOptions& options) const {
  LocatedTexts located;
  const auto tokens = [&](std::string_view text) {
    return options.return_offsets ? located.add(text, locate(text)) : tokenize(text);
  };
  Encoding encoding = std::move(encode(1, options, [&](std::size_t /*row*/) {
    Sequences sequences{tokens(first), std::nullopt};
    if (second) sequences.second = tokens(*second);
    return sequences;
  })[0]);
  if (options.return_offsets) located.fill(encoding, post_processor);
  return encoding;
}

Decoder::Tokens TokenPipeline::tokens_of(std::span<const std::int64_t> ids,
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

}  // namespace wick::models
