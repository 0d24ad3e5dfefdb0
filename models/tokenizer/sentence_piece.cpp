#include "models/tokenizer/sentence_piece.hpp"

#include <wick/json.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/hub/model_folder.hpp"
#include "models/hub/scored_merges.hpp"
#include "models/tokenizer/charsmap.hpp"
#include "models/tokenizer/sentence_piece_file.hpp"

namespace wick::models {
namespace {

using PieceKind = SentencePieceFile::Kind;
using ScoredPiece = SentencePieceFile::Token;

/// The largest published files take under 6 MB.
constexpr std::int64_t kMostModelBytes = 50'000'000;
constexpr std::int64_t kMostExtraIds = 100'000;

/// Gives the tokens the ids that the model was trained with, where those are not SentencePiece's.
void renumber(std::vector<ScoredPiece>& tokens, const TokenizerClass& kind, const Json& config) {
  using enum TokenizerClass::Family;
  // fairseq's dictionary has special tokens of its own, before SentencePiece's or in their place.
  const auto replace_start = [&](std::ptrdiff_t count, const std::vector<ScoredPiece>& start) {
    if (std::ssize(tokens) < count || tokens[0].kind != PieceKind::Unknown)
      kind.key().refuse("but the SentencePiece model does not start with that class's tokens");
    tokens.erase(tokens.begin(), tokens.begin() + count);
    tokens.insert(tokens.begin(), start.begin(), start.end());
  };
  const ScoredPiece unknown{"<unk>", 0, PieceKind::Unknown};
  if (kind.family() == XlmRoberta) replace_start(3, {{"<s>"}, {"<pad>"}, {"</s>"}, unknown});
  if (kind.family() == Camembert)
    replace_start(1, {{"<s>NOTUSED"}, {"<pad>"}, {"</s>NOTUSED"}, unknown, {"<unk>NOTUSED"}});
  if (kind.family() == T5) {
    for (std::int64_t i = read_size(config["extra_ids"], kMostExtraIds, 100); i-- > 0;)
      tokens.push_back({text("<extra_id_{}>", i)});
  }
  // It is not marked as a control token, so that the config can say how it is matched.
  if (const std::string_view mask = kind.default_token("mask");
      !mask.empty() && std::ranges::count(tokens, mask, &ScoredPiece::content) == 0)
    tokens.push_back({std::string(mask), 0, PieceKind::Unused});
}

std::string scored_model_json(const SentencePieceFile& file) {
  const std::vector<ScoredPiece>& tokens = file.tokens;
  const auto unknown = std::ranges::find(tokens, PieceKind::Unknown, &ScoredPiece::kind);
  std::vector<std::string> entries;
  std::vector<std::string_view> contents;
  std::vector<double> scores;
  for (const ScoredPiece& token : tokens) {
    const std::string quoted = json_string(token.content);
    entries.push_back(file.is_bpe ? text("{}:{}", quoted, entries.size())
                                  : text("[{},{}]", quoted, token.score));
    contents.push_back(token.content);
    scores.push_back(token.score);
  }
  if (!file.is_bpe) {
    return text(R"({{"type": "Unigram", "unk_id": {}, "byte_fallback": {}, "vocab": [{}]}})",
                unknown - tokens.begin(), file.byte_fallback, comma_separated(entries));
  }
  const auto is_normal = [&](std::int64_t id) { return tokens[id].kind == PieceKind::Normal; };
  return text(R"({{"type": "BPE", "unk_token": {}, "fuse_unk": true, "byte_fallback": {}, )"
              R"("vocab": {{{}}}, "merges": [{}]}})",
              json_string(unknown->content), file.byte_fallback, comma_separated(entries),
              merges_by_score(contents, scores, is_normal));
}

std::string replace_json(const char* kind, std::string_view pattern, std::string_view content) {
  return text(R"({{"type": "Replace", "pattern": {{"{}": {}}}, "content": {}}})", kind,
              json_string(pattern), json_string(content));
}

/// What the class does to a text before SentencePiece sees it.
std::vector<std::string> class_normalizers(const TokenizerClass& kind, const Json& config) {
  using enum TokenizerClass::Family;
  const bool is_albert = kind.family() == Albert;
  std::vector<std::string> steps;
  if (is_albert) steps = {replace_json("String", "``", "\""), replace_json("String", "''", "\"")};
  if (is_albert && !config["keep_accents"].boolean(false))
    steps.insert(steps.end(), {R"({"type": "NFKD"})", R"({"type": "StripAccents"})"});
  if ((is_albert || kind.family() == DebertaV2) && config["do_lower_case"].boolean(is_albert))
    steps.emplace_back(R"({"type": "Lowercase"})");
  config["split_by_punct"].allow_only({"false"});
  return steps;
}

/// Turns the marks back into spaces, and the tokens of single bytes into text.
Json spaced_bytes_decoder(bool add_prefix_space) {
  std::vector<std::string> steps{replace_json("String", "▁", " "), R"({"type": "ByteFallback"})",
                                 R"({"type": "Fuse"})"};
  if (add_prefix_space)
    steps.emplace_back(R"({"type": "Strip", "content": " ", "start": 1, "stop": 0})");
  return made_stage(sequence_json("decoders", steps));
}

std::string metaspace_json(const char* prepend_scheme, bool split) {
  return text(R"({{"type": "Metaspace", "replacement": "▁", "prepend_scheme": "{}", "split": {}}})",
              prepend_scheme, split);
}

}  // namespace

std::optional<std::string_view> sentence_piece_file(const ModelFolder& folder) {
  for (const std::string_view file : kSentencePieceFiles) {
    if (folder.has(file)) return file;
  }
  return std::nullopt;
}

void set_metaspace(TokenizerRecipe& recipe, bool add_prefix_space, bool drops_white_space) {
  std::vector<std::string> steps{metaspace_json(add_prefix_space ? "always" : "never", true)};
  recipe.decoder = made_stage(steps[0]);
  if (drops_white_space) steps.insert(steps.begin(), R"({"type": "WhitespaceSplit"})");
  recipe.pre_tokenizer = made_stage(sequence_json("pretokenizers", steps));
}

TokenizerRecipe read_sentence_piece(const ModelFolder& folder, std::string_view file,
                                    const TokenizerClass& kind, const Json& config) {
  const std::string path = folder.path(file);
  SentencePieceFile model = SentencePieceFile::parse(
      folder.source().contents(path, kMostModelBytes, "a SentencePiece model"), path);
  renumber(model.tokens, kind, config);
  TokenizerRecipe recipe = TokenizerRecipe::of_model(Json::parse(scored_model_json(model), path));
  for (const ScoredPiece& token : model.tokens) {
    // Unigram finds the user's own symbols by their scores, but no merge leads to one.
    const bool is_symbol = token.kind == PieceKind::UserDefined && model.is_bpe;
    if (token.kind != PieceKind::Control && !is_symbol) continue;
    check_added_token_size(token.content, made_stage(json_string(token.content)));
    recipe.added_tokens.push_back(
        {.content = token.content, .special = !is_symbol, .normalized = is_symbol});
  }

  std::vector<std::string> steps = class_normalizers(kind, config);
  if (!model.charsmap.empty()) steps.push_back(precompiled_json(model.charsmap));
  const bool add_prefix_space = config["add_prefix_space"].boolean(model.add_dummy_prefix);
  if (model.is_bpe) {
    if (model.remove_extra_whitespaces) {
      steps.emplace_back(R"({"type": "Strip", "strip_left": true, "strip_right": true})");
      steps.push_back(replace_json("Regex", " {2,}", " "));
    }
    steps.push_back(replace_json("String", " ", "▁"));
    // Llama's `legacy` marks a word's start after each special token too.
    const char* scheme = config["legacy"].boolean(false) ? "always" : "first";
    if (add_prefix_space) recipe.pre_tokenizer = made_stage(metaspace_json(scheme, false));
  } else {
    set_metaspace(recipe, add_prefix_space, model.remove_extra_whitespaces);
  }
  if (model.is_bpe || model.byte_fallback) recipe.decoder = spaced_bytes_decoder(add_prefix_space);
  recipe.normalizer = Json::parse(sequence_json("normalizers", steps), path);
  return recipe;
}

}  // namespace wick::models
