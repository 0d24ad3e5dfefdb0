// From a model's tokenizer to a GGUF file's keys. GGUF has three fixed pipelines, so the stages
// must be those of one of them.
#include "models/tokenizer/gguf/tokens.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "models/hub/gguf/pre_tokenizers.hpp"
#include "models/tokenizer/metaspace.hpp"
#include "models/tokenizer/pipeline.hpp"

namespace wick::models::gguf {
namespace {

using files::GgufValue;
using std::int64_t;

[[noreturn]] void refuse_stage(const Json& stage) {
  stage.refuse("but none of llama.cpp's tokenizers that Wick knows has such a stage");
}

bool is_step(const Json& step, std::string_view type) { return step["type"].string("") == type; }

/// The regular expression that a step of a pre-tokenizer splits by.
std::string pattern_of(const Json& step) {
  if (is_step(step, "Digits") && step["individual_digits"].boolean())
    return std::string(kEachDigit);
  // The known patterns match all of a text, so keeping only their matches removes nothing.
  const std::string_view behavior = step["invert"].boolean(false) ? "Removed" : "Isolated";
  if (!is_step(step, "Split") || step["behavior"].view() != behavior) refuse_stage(step);
  return step["pattern"]["Regex"].string("");
}

std::pair<std::string_view, std::string_view> merged_pair(const Json& merge) {
  return {merge.at(0).view(), merge.at(1).view()};
}

class TokenWriter {
 public:
  TokenWriter(const ModelFolder& folder, int64_t rows, Contents& contents)
      : recipe_(TokenizerRecipe::from_folder(folder)),
        pipeline_(recipe_),
        model_(Json::parse(pipeline_.model->to_json(), "the tokenizer")),
        normalizers_(read_steps(recipe_.normalizer, "normalizers")),
        splitters_(read_steps(recipe_.pre_tokenizer, "pretokenizers")),
        contents_(contents),
        tokens_(rows),
        types_(rows, TokenType::Unused) {}

  void write() {
    list_tokens();
    write_roles();
    write_stripping();
    write_chat_templates();
    const std::string_view type = pipeline_.model->type();
    if (type == "WordPiece") {
      write_word_piece();
    } else if (type != "BPE") {
      refuse_feature(text("a {} tokenizer", type));
    } else {
      for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"})
        model_[key].allow_only({R"("")"});
      const bool is_byte_level = !splitters_.empty() && is_step(splitters_.back(), "ByteLevel");
      is_byte_level ? write_byte_level() : write_sentence_piece();
    }
    write_added_ends(type == "WordPiece");
    std::vector<double> types;
    for (const TokenType each : types_) types.push_back(static_cast<int>(each));
    contents_.metadata[key("tokens")] = GgufValue::of_strings(tokens_);
    contents_.metadata[key("token_type")] = GgufValue::of_numbers(GgufValue::Kind::I32, types);
  }

 private:
  static std::string key(std::string_view end) { return text("tokenizer.ggml.{}", end); }

  void list_tokens() {
    const int64_t rows = std::ssize(tokens_);
    pipeline_.model->vocabulary().each_token([&](std::string_view token, TokenId id) {
      if (id >= rows) refuse_feature(text("the token {}, but only {} embeddings", id, rows));
      tokens_[id] = token;
      types_[id] = TokenType::Normal;
    });
    for (const AddedToken& token : pipeline_.added.all()) {
      // Gemma 3's text models name a token for pictures, which they have no embedding for.
      if (token.id >= rows) continue;
      tokens_[token.id] = token.content;
      types_[token.id] = token.special ? TokenType::Control : TokenType::UserDefined;
    }
    for (int64_t id = 0; id < rows; ++id) {
      if (types_[id] == TokenType::Unused) tokens_[id] = text("[PAD{}]", id);
    }
  }

  void write_roles() {
    for (const auto& [role, name] : {std::pair{"bos_token", "bos_token_id"},
                                     {"eos_token", "eos_token_id"},
                                     {"unk_token", "unknown_token_id"},
                                     {"pad_token", "padding_token_id"},
                                     {"mask_token", "mask_token_id"}}) {
      const auto found = recipe_.config_changes.find(role);
      if (found != recipe_.config_changes.end()) write_id(name, made_stage(found->second).view());
    }
    if (!model_["unk_token"].is_null()) write_id("unknown_token_id", model_["unk_token"].view());
  }

  void write_stripping() {
    for (const auto& [name, strips] :
         {std::pair{kLeftStripKey, &AddedToken::lstrip}, {kRightStripKey, &AddedToken::rstrip}}) {
      std::vector<double> ids;
      for (const AddedToken& token : pipeline_.added.all()) {
        if (token.*strips) ids.push_back(token.id);
      }
      contents_.metadata[std::string(name)] = GgufValue::of_numbers(GgufValue::Kind::I32, ids);
    }
  }

  void write_chat_templates() {
    const std::string usual = "tokenizer.chat_template";
    std::vector<std::string> others;
    for (const auto& [name, source] : recipe_.chat_templates.by_name()) {
      if (name != "default") others.push_back(name);
      contents_.set_text(name == "default" ? usual : text("{}.{}", usual, name), source);
    }
    if (!others.empty()) contents_.metadata[usual + 's'] = GgufValue::of_strings(others);
  }

  void write_id(std::string_view name, std::string_view token) {
    const std::optional<TokenId> id = pipeline_.find(token);
    if (id && *id < std::ssize(tokens_)) contents_.set_count(key(name), *id);
  }

  /// Finds the tokens that the post-processor adds, by giving it a text of one impossible id.
  void write_added_ends(bool is_word_piece) {
    const std::vector<int64_t> ids = pipeline_.post_processor({{-1}, std::nullopt}, true).input_ids;
    const int64_t before = std::ranges::find(ids, -1) - ids.begin();
    const int64_t after = std::ssize(ids) - before - 1;
    if (before > 1 || after < 0 || after > 1 || (is_word_piece && ids.size() != 3))
      refuse_stage(recipe_.post_processor);
    contents_.set_flag(key("add_bos_token"), before == 1);
    contents_.set_flag(key("add_eos_token"), after == 1);
    if (before == 1) contents_.set_count(key("bos_token_id"), ids.front());
    if (after == 1) contents_.set_count(key("eos_token_id"), ids.back());
    if (is_word_piece) contents_.set_count(key("seperator_token_id"), ids.back());
  }

  void write_byte_level() {
    const bool is_nfc = normalizers_.size() == 1 && is_step(normalizers_[0], "NFC");
    if (!normalizers_.empty() && !is_nfc) refuse_stage(recipe_.normalizer);
    const Json& last = splitters_.back();
    if (last["add_prefix_space"].boolean()) refuse_stage(last);
    std::vector<std::string> patterns;
    for (const Json& step : std::span(splitters_).first(splitters_.size() - 1))
      patterns.push_back(pattern_of(step));
    patterns.resize(std::max(patterns.size(), WordSplitting().patterns.size()));
    const auto splittings = word_splittings();
    const auto found = std::ranges::find_if(splittings, [&](const WordSplitting& known) {
      return std::ranges::equal(known.patterns, patterns) &&
             known.ends_as_gpt2 == last["use_regex"].boolean(true) &&
             known.ignore_merges == model_["ignore_merges"].boolean(false);
    });
    if (found == splittings.end()) refuse_stage(recipe_.pre_tokenizer);
    contents_.set_text(key("model"), "gpt2");
    contents_.set_text(key("pre"), found->names.substr(0, found->names.find(' ')));
    if (is_nfc || found->normalizes_nfc) contents_.set_flag(key("normalizer.nfc"), is_nfc);
    std::vector<std::string> merges;
    for (const Json& merge : model_["merges"].items()) {
      const auto [left, right] = merged_pair(merge);
      merges.push_back(text("{} {}", left, right));
    }
    contents_.metadata[key("merges")] = GgufValue::of_strings(merges);
  }

  /// Reads how spaces are marked, and whether one is put before the text.
  void write_space_marking() {
    bool marks = false;
    bool prefixes = false;
    for (const Json& step : normalizers_) {
      if (is_step(step, "Prepend") && step["prepend"].view() == kSpaceMark) {
        prefixes = true;
      } else if (is_step(step, "Replace") && step["pattern"]["String"].string("") == " " &&
                 step["content"].view() == kSpaceMark) {
        marks = true;
      } else {
        refuse_stage(step);
      }
    }
    for (const Json& step : splitters_) {
      // Gemma splits at spaces, of which its normalizer has left none.
      if (marks && is_step(step, "Split") && step["pattern"]["String"].string("") == " ") continue;
      if (!is_step(step, "Metaspace") || Metaspace(step).replacement != kSpaceMark ||
          step["split"].boolean(true))
        refuse_stage(step);
      marks = true;
      if (Metaspace(step).prepend == Metaspace::Prepend::Never) continue;
      prefixes = true;
      contents_.set_text(key("metaspace.prepend_scheme"), step["prepend_scheme"].string("always"));
    }
    if (!marks) refuse_stage(recipe_.pre_tokenizer);
    contents_.set_flag(key("add_space_prefix"), prefixes);
  }

  /// SentencePiece has no merges. Scoring each token by the first merge that makes it keeps their
  /// order.
  void write_sentence_piece() {
    if (!model_["byte_fallback"].boolean(false))
      refuse_feature("a BPE tokenizer that neither works on bytes nor falls back to them");
    write_space_marking();
    contents_.set_text(key("model"), "llama");
    const std::vector<Json> merges = model_["merges"].items();
    std::vector<double> scores(tokens_.size(), -static_cast<double>(merges.size()));
    for (int64_t rank = std::ssize(merges) - 1; rank >= 0; --rank) {
      const auto [left, right] = merged_pair(merges[rank]);
      const TokenId id = *pipeline_.model->vocabulary().find(text("{}{}", left, right));
      scores[id] = -static_cast<double>(rank);
      // An added token with marks is met only after spaces have become those.
      if (types_[id] == TokenType::UserDefined && tokens_[id].starts_with(kSpaceMark))
        types_[id] = TokenType::Normal;
    }
    contents_.metadata[key("scores")] = GgufValue::of_numbers(GgufValue::Kind::F32, scores);
    const auto set_type = [&](std::string_view token, TokenType type) {
      if (const auto id = pipeline_.model->vocabulary().find(token)) types_[*id] = type;
    };
    for (int byte = 0; byte < 256; ++byte) set_type(text("<0x{:02X}>", byte), TokenType::Byte);
    set_type(model_["unk_token"].string(""), TokenType::Unknown);
  }

  void write_word_piece() {
    const Json& normalizer = recipe_.normalizer;
    if (!is_step(normalizer, "BertNormalizer") || !normalizer["clean_text"].boolean(true) ||
        !normalizer["handle_chinese_chars"].boolean(true))
      refuse_stage(normalizer);
    if (!is_step(recipe_.pre_tokenizer, "BertPreTokenizer")) refuse_stage(recipe_.pre_tokenizer);
    model_["continuing_subword_prefix"].allow_only({R"("##")"});
    contents_.set_text(key("model"), "bert");
    const bool lowercase = normalizer["lowercase"].boolean();
    contents_.set_flag(key("normalizer.lowercase"), lowercase);
    contents_.set_flag(key("normalizer.strip_accents"),
                       normalizer["strip_accents"].boolean(lowercase));
    for (std::size_t id = 0; id < tokens_.size(); ++id) {
      std::string& token = tokens_[id];
      if (types_[id] == TokenType::Control || types_[id] == TokenType::Unused) continue;
      token = token.starts_with("##") ? token.substr(2) : text("{}{}", kSpaceMark, token);
    }
  }

  TokenizerRecipe recipe_;
  TokenPipeline pipeline_;
  /// The subword model, as tokenizer.json has it.
  Json model_;
  std::vector<Json> normalizers_;
  std::vector<Json> splitters_;
  Contents& contents_;
  std::vector<std::string> tokens_;
  std::vector<TokenType> types_;
};

}  // namespace

void add_tokenizer(const ModelFolder& folder, int64_t rows, Contents& contents) {
  // llama.cpp runs a model without a tokenizer on ids.
  if (!folder.is_cached() && !folder.has("tokenizer.json") && !folder.has("vocab.txt") &&
      !folder.has("vocab.json") && !folder.has("tokenizer.model")) {
    contents.set_text("tokenizer.ggml.model", "none");
    return;
  }
  TokenWriter(folder, rows, contents).write();
}

}  // namespace wick::models::gguf
