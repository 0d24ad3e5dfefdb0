// Reads the tokens, and translates the settings that name them.
#include "models/hub/gguf/vocabulary.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/fail.hpp"
#include "models/hub/gguf/translation.hpp"
#include "models/hub/json_object.hpp"

namespace wick::models::gguf {
namespace {

using std::int64_t;

struct TokenRole {
  std::string_view name;
  std::string_view key;
  /// The defaults of SentencePiece and of WordPiece, or -1.
  int64_t sentence_piece;
  int64_t word_piece;
};

/// The misspelling is the format's.
constexpr auto kRoles = std::to_array<TokenRole>({{"bos", "bos_token_id", 1, -1},
                                                  {"eos", "eos_token_id", 2, -1},
                                                  {"unk", "unknown_token_id", 0, 100},
                                                  {"pad", "padding_token_id", -1, 0},
                                                  {"cls", "cls_token_id", -1, 101},
                                                  {"sep", "seperator_token_id", -1, 102},
                                                  {"mask", "mask_token_id", -1, -1}});

/// A file has one eos token, but a chat model may end its turn with another. Like llama.cpp, Wick
/// knows those by their spelling.
constexpr auto kEndTokens = std::to_array<std::string_view>(
    {"<|eot_id|>", "<|eom_id|>", "<|im_end|>", "<|end|>", "<end_of_turn>", "<|endoftext|>",
     "<|end_of_text|>", "<｜end▁of▁sentence｜>"});

TokenizerKind tokenizer_kind(const Json& name) {
  if (name.view() == "gpt2") return TokenizerKind::ByteLevel;
  if (name.view() == "llama") return TokenizerKind::SentencePiece;
  if (name.view() == "bert") return TokenizerKind::WordPiece;
  name.refuse("which Wick does not support: it has gpt2, llama and bert");
}

/// Several templates become a list with names, as transformers has them.
std::string templates_json(const Model& model) {
  constexpr std::string_view kKey = "tokenizer.chat_template";
  const Json usual = model.metadata[kKey];
  std::string named;
  for (const auto& [key, value] : model.file.metadata) {
    if (!key.starts_with(text("{}.", kKey))) continue;
    named += text(R"({}{{"name": {}, "template": {}}})", named.empty() ? "" : ", ",
                  json_string(key.substr(kKey.size() + 1)), model.metadata[key].dump());
  }
  if (named.empty()) return usual.dump();
  if (!usual.is_null()) named += text(R"(, {{"name": "default", "template": {}}})", usual.dump());
  return '[' + named + ']';
}

}  // namespace

TokenList::TokenList(const Model& model)
    : keys(model, "tokenizer.ggml."), kind(tokenizer_kind(keys["model"])) {
  const files::GgufValue* list = keys.list("tokens", true);
  if (list == nullptr || list->count == 0) keys["tokens"].refuse("but a tokenizer needs tokens");
  tokens = list->strings();
  types.assign(tokens.size(), TokenType::Normal);
  if (const files::GgufValue* given = keys.list("token_type", false)) {
    if (given->count != list->count)
      keys["token_type"].refuse(text("but there are {} tokens", list->count));
    std::ranges::transform(given->numbers(), types.begin(), [](double type) {
      return type >= 1 && type <= 6 ? static_cast<TokenType>(type) : TokenType::Normal;
    });
  }
  for (std::size_t id = 0; id < tokens.size(); ++id) {
    // Some converters lost the type of these.
    if (types[id] != TokenType::Unused && tokens[id].starts_with('<') &&
        std::ranges::count(kEndTokens, tokens[id]) > 0)
      types[id] = TokenType::Control;
  }
  while (types.size() > 1 && types.back() == TokenType::Unused) types.pop_back();
  tokens.resize(types.size());
}

std::optional<int64_t> TokenList::id_under(std::string_view key) {
  const int64_t id = keys[key].integer(-1);
  return id >= 0 && id < std::ssize(tokens) ? std::optional(id) : std::nullopt;
}

std::optional<int64_t> TokenList::id_of(std::string_view role) {
  const TokenRole& known = *std::ranges::find(kRoles, role, &TokenRole::name);
  if (const std::optional<int64_t> id = id_under(known.key)) return id;
  // llama.cpp's converter gives BERT's [CLS] as its bos token.
  if (kind == TokenizerKind::WordPiece && role == "cls" && id_of("bos")) return id_of("bos");
  const int64_t usual = kind == TokenizerKind::WordPiece ? known.word_piece : known.sentence_piece;
  if (kind == TokenizerKind::ByteLevel || usual < 0 || usual >= std::ssize(tokens)) return {};
  return usual;
}

std::string TokenList::spelling(int64_t id) const {
  const std::string_view token = tokens[id];
  if (token.empty()) return text("[EMPTY_{}]", id);
  if (kind != TokenizerKind::WordPiece || is_special(id)) return std::string(token);
  // GGUF marks the pieces that start a word, and WordPiece those that go on with one.
  if (token.starts_with(kSpaceMark)) return std::string(token.substr(kSpaceMark.size()));
  const bool is_bracketed = token.size() > 2 && token.starts_with('[') && token.ends_with(']');
  return text("{}{}", is_bracketed ? "" : "##", token);
}

bool has_tokenizer(const Model& model) {
  const std::string kind = model.metadata["tokenizer.ggml.model"].string("none");
  return kind != "none" && kind != "no_vocab";
}

std::string tokenizer_config_json(const Model& model) {
  TokenList list(model);
  JsonObject config{{"tokenizer_class", R"("PreTrainedTokenizerFast")"}};
  for (const TokenRole& role : kRoles) {
    // Naming a token here makes it special, which would take a plain one out of decoded text.
    const std::optional<int64_t> id = list.id_of(role.name);
    if (id && (list.is_special(*id) || list.types[*id] == TokenType::UserDefined ||
               list.spelling(*id).find_first_of("<[") == 0))
      config[text("{}_token", role.name)] = json_string(list.spelling(*id));
  }
  if (std::string templates = templates_json(model); templates != "null")
    config["chat_template"] = std::move(templates);
  return json_text(config, true);
}

std::string generation_config_json(const Model& model) {
  const std::string key = text("{}generation_config.json", kKeptFilePrefix);
  JsonObject config =
      json_members(Json::parse(model.metadata[key].string("{}"), text("{}: {}", model.path, key)));
  if (!has_tokenizer(model)) {
    config.emplace("eos_token_id", model.metadata["tokenizer.ggml.eos_token_id"].dump());
    return json_text(config, true);
  }
  TokenList list(model);
  std::vector<int64_t> ends;
  std::set<int64_t> seen;
  const auto add = [&](std::optional<int64_t> id) {
    if (id && seen.insert(*id).second) ends.push_back(*id);
  };
  add(list.id_of("eos"));
  add(list.id_under("eot_token_id"));
  add(list.id_under("eom_token_id"));
  // The settings that Wick's converter kept have the model's own list, so nothing is guessed.
  const Json kept = Json::parse(config.emplace("eos_token_id", "null").first->second, model.path);
  for (const Json& id : kept.is_number() ? std::vector{kept} : kept.items()) add(id.integer());
  for (int64_t id = 0; kept.is_null() && id < std::ssize(list.tokens); ++id) {
    if (list.is_special(id) && std::ranges::count(kEndTokens, list.tokens[id]) > 0) add(id);
  }
  std::string ids;
  for (const int64_t id : ends) ids += text("{}{}", ids.empty() ? "" : ", ", id);
  config["eos_token_id"] = '[' + ids + ']';
  if (const std::optional<int64_t> bos = list.id_of("bos"))
    config["bos_token_id"] = std::to_string(*bos);
  if (const Json suppressed = list.keys["suppress_tokens"]; !suppressed.is_null())
    config["suppress_tokens"] = suppressed.dump();
  return json_text(config, true);
}

}  // namespace wick::models::gguf
