#include "models/tokenizer/vocabulary_files.hpp"

#include <wick/json.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <unordered_map>

#include "base/fail.hpp"
#include "models/hub/gguf/pre_tokenizers.hpp"
#include "models/hub/model_folder.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/sentence_piece.hpp"

namespace wick::models {
namespace {

/// The largest published vocabularies take under 10 MB.
constexpr std::int64_t kMostListBytes = 50'000'000;
constexpr std::size_t kMostListLines = 5'000'000;

/// The lines of a text file, which may have a byte-order mark, and any of the three line endings.
std::vector<std::string> read_lines(const ModelFolder& folder, std::string_view file) {
  const std::string path = folder.path(file);
  const std::string bytes = folder.source().contents(path, kMostListBytes, "a list of tokens");
  std::string_view rest = bytes;
  if (rest.starts_with("\xFF\xFE") || rest.starts_with("\xFE\xFF"))
    fail(ErrorKind::Format, "{} is in UTF-16: save it as UTF-8", path);
  if (rest.starts_with("version https://git-lfs"))
    fail(ErrorKind::Format, "{} is a Git LFS pointer: get the real file with `git lfs pull`", path);
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  const char ending = rest.find('\n') == std::string_view::npos ? '\r' : '\n';
  std::vector<std::string> lines;
  while (!rest.empty()) {
    if (lines.size() == kMostListLines)
      fail(ErrorKind::Format, "{} has more lines than the limit of {}", path, kMostListLines);
    const std::string_view line = rest.substr(0, rest.find(ending));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (valid_utf8_length(line) < line.size())
      fail(ErrorKind::Format, "{}: line {} is not valid UTF-8", path, lines.size() + 1);
    lines.emplace_back(line.substr(0, before_spaces(line)));
  }
  return lines;
}

Json word_piece_model(const ModelFolder& folder, const std::string& unknown) {
  const std::vector<std::string> tokens = read_lines(folder, "vocab.txt");
  // A token's id is the number of its line, or of its last line if it has several.
  std::unordered_map<std::string_view, std::size_t> ids(tokens.size());
  for (std::size_t id = 0; id < tokens.size(); ++id) ids[tokens[id]] = id;
  const std::string path = folder.path("vocab.txt");
  if (!ids.contains(unknown))
    fail(ErrorKind::Format, "{} has no line for the unknown token {}", path, quoted_name(unknown));
  std::vector<std::string> members;
  for (std::size_t id = 0; id < tokens.size(); ++id) {
    if (ids[tokens[id]] == id) members.push_back(text("{}:{}", json_string(tokens[id]), id));
  }
  return Json::parse(
      text(R"({{"type": "WordPiece", "unk_token": {}, "continuing_subword_prefix": "##", )"
           R"("max_input_chars_per_word": 100, "vocab": {{{}}}}})",
           json_string(unknown), comma_separated(members)),
      path);
}

Json bpe_model(const ModelFolder& folder) {
  const Json vocab = folder.json("vocab.json");
  std::vector<std::string> merges;
  for (const std::string& line : read_lines(folder, "merges.txt")) {
    if (!line.empty()) merges.push_back(json_string(line));
  }
  return Json::parse(text(R"({{"type": "BPE", "vocab": {}, "merges": [{}]}})", vocab.dump(),
                          comma_separated(merges)),
                     folder.path("vocab.json") + " with merges.txt");
}

TokenizerRecipe word_piece_recipe(const ModelFolder& folder, const SpecialTokens& special) {
  auto recipe = TokenizerRecipe::of_model(word_piece_model(folder, special.of_role("unk")));
  recipe.normalizer = made_stage(R"({"type": "BertNormalizer", "clean_text": true,
      "handle_chinese_chars": true, "strip_accents": null, "lowercase": true})");
  recipe.pre_tokenizer = made_stage(R"({"type": "BertPreTokenizer"})");
  recipe.decoder = made_stage(R"({"type": "WordPiece", "prefix": "##", "cleanup": true})");
  return recipe;
}

TokenizerRecipe byte_level_recipe(const ModelFolder& folder, bool is_qwen) {
  auto recipe = TokenizerRecipe::of_model(bpe_model(folder));
  recipe.pre_tokenizer = recipe.decoder = made_stage(byte_level_json(false));
  if (!is_qwen) return recipe;
  const auto splitting = std::ranges::find_if(
      gguf::word_splittings(), [](const auto& known) { return known.names.starts_with("qwen2 "); });
  const std::string split = text(
      R"({{"type": "Split", "pattern": {{"Regex": {}}}, "behavior": "Isolated", "invert": false}})",
      json_string(splitting->patterns[0]));
  recipe.normalizer = made_stage(R"({"type": "NFC"})");
  recipe.pre_tokenizer =
      made_stage(sequence_json("pretokenizers", {split, byte_level_json(false, false)}));
  return recipe;
}

/// Writes the post-processors of a tokenizer whose added tokens are all known.
class TemplateWriter {
 public:
  TemplateWriter(const SpecialTokens& special, const TokenizerRecipe& recipe)
      : special_(special), added_(recipe.added_tokens, recipe.model->vocabulary()) {}

  /// A step that has the members "cls" and "sep", with any `more`.
  [[nodiscard]] Json with_cls_and_sep(const char* type, JsonMembers more = {}) const {
    more["type"] = json_string(type);
    for (const char* role : {"cls", "sep"})
      more[role] = text("[{}, {}]", json_string(token(role).content), token(role).id);
    return made_stage(object_json(more));
  }

  /// Each part is "A" or "B" for a text, or else a token or its role.
  [[nodiscard]] Json with_parts(const std::vector<std::string>& single,
                                const std::vector<std::string>& pair) const {
    JsonMembers tokens;
    const auto list = [&](const std::vector<std::string>& parts) {
      std::vector<std::string> items;
      for (const std::string& part : parts) {
        const bool is_text = part == "A" || part == "B";
        const std::string name = json_string(is_text ? part : token(part).content);
        items.push_back(text(R"({{"{}": {{"id": {}, "type_id": 0}}}})",
                             is_text ? "Sequence" : "SpecialToken", name));
        if (is_text) continue;
        tokens[token(part).content] =
            text(R"({{"id": {0}, "ids": [{1}], "tokens": [{0}]}})", name, token(part).id);
      }
      return '[' + comma_separated(items) + ']';
    };
    JsonMembers step{{"type", R"("TemplateProcessing")"}, {"single", list(single)}};
    step["pair"] = list(pair);
    step["special_tokens"] = object_json(tokens);
    return made_stage(object_json(step));
  }

 private:
  [[nodiscard]] const AddedToken& token(const std::string& role) const {
    const bool is_role = std::ranges::count(kTokenRoles, role) > 0;
    const std::string content = is_role ? special_.of_role(role) : role;
    if (const AddedToken* found = added_.find(content)) return *found;
    fail(ErrorKind::Format, "the tokenizer's vocabulary lacks its {}token {}",
         is_role ? role + '_' : "", quoted_name(content));
  }

  const SpecialTokens& special_;
  AddedTokens added_;
};

/// Puts the bos and the eos token around each text, as the config asks.
Json decoder_template(const TemplateWriter& write, const Json& config, bool usually_adds_bos) {
  const auto around = [&](std::initializer_list<const char*> texts) {
    std::vector<std::string> parts;
    for (const char* name : texts) {
      if (config["add_bos_token"].boolean(usually_adds_bos)) parts.emplace_back("bos");
      parts.emplace_back(name);
      if (config["add_eos_token"].boolean(false)) parts.emplace_back("eos");
    }
    return parts;
  };
  const bool adds_none = around({"A"}).size() == 1;
  return adds_none ? made_stage("null") : write.with_parts(around({"A"}), around({"A", "B"}));
}

}  // namespace

TokenizerRecipe read_vocabulary_files(const ModelFolder& folder, const TokenizerClass& kind,
                                      const SpecialTokens& special, const Json& config) {
  using enum TokenizerClass::Family;
  const std::optional<std::string_view> scored = sentence_piece_file(folder);
  switch (kind.family()) {
    case Bert:
    case MpNet: return word_piece_recipe(folder, special);
    case Roberta:
    case Deberta:
    case Gpt2:
    case Qwen2:
    case Whisper: return byte_level_recipe(folder, kind.family() == Qwen2);
    // An unknown class may number the tokens in a way of its own.
    case Other:
      if (!kind.key().is_null()) break;
      [[fallthrough]];
    default:
      if (scored) return read_sentence_piece(folder, *scored, kind, config);
  }
  kind.key().refuse(
      "and there is no tokenizer.json. Without one, Wick reads only a vocab.txt for the likes of "
      "BERT and MPNet; a vocab.json for GPT-2, RoBERTa, BART, DeBERTa, Qwen and Whisper; or a "
      "SentencePiece model for T5, XLM-RoBERTa, CamemBERT, ALBERT, DeBERTa-v2, Llama and Gemma");
}

void add_class_template(const TokenizerClass& kind, const SpecialTokens& special,
                        TokenizerRecipe& recipe) {
  using enum TokenizerClass::Family;
  const TemplateWriter write(special, recipe);
  const auto family = kind.family();
  Json& stage = recipe.post_processor;
  switch (family) {
    case Bert:
    case Albert:
    case DebertaV2: stage = write.with_cls_and_sep("BertProcessing"); break;
    case MpNet:
    case Roberta:
    case Deberta:
    case XlmRoberta:
    case Camembert:
      stage = write.with_cls_and_sep(
          "RobertaProcessing",
          {{"trim_offsets", family == Roberta ? "true" : "false"}, {"add_prefix_space", "false"}});
      break;
    case T5: stage = write.with_parts({"A", "eos"}, {"A", "eos", "B", "eos"}); break;
    case Whisper:
      stage = write.with_parts({"<|startoftranscript|>", "<|notimestamps|>", "A", "eos"},
                               {"<|startoftranscript|>", "<|notimestamps|>", "A", "B", "eos"});
      break;
    default: stage = decoder_template(write, recipe.config, family == Llama || family == Gemma);
  }
}

}  // namespace wick::models
