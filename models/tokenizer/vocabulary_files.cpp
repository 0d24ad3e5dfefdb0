#include "models/tokenizer/vocabulary_files.hpp"

#include <wick/json.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <unordered_map>

#include "base/fail.hpp"
#include "models/hub/model_folder.hpp"
#include "models/tokenizer/character_classes.hpp"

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

}  // namespace

TokenizerRecipe read_vocabulary_files(const ModelFolder& folder, const TokenizerClass& kind,
                                      const SpecialTokens& special) {
  using enum TokenizerClass::Family;
  const bool is_word_piece = kind.family() == Bert || kind.family() == MpNet;
  if (!is_word_piece && kind.family() != Roberta && kind.family() != Gpt2) {
    kind.key().refuse(
        "and there is no tokenizer.json. Without one, Wick reads only the tokenizers of BERT, "
        "DistilBERT, ELECTRA, MPNet, RoBERTa, BART and GPT-2");
  }
  const Json none = made_stage("null");
  const Json model =
      is_word_piece ? word_piece_model(folder, special.of_role("unk")) : bpe_model(folder);
  TokenizerRecipe recipe{read_subword_model(model), {}, none, none, none, none, none, none};
  if (is_word_piece) {
    recipe.normalizer = made_stage(R"({"type": "BertNormalizer", "clean_text": true,
        "handle_chinese_chars": true, "strip_accents": null, "lowercase": true})");
    recipe.pre_tokenizer = made_stage(R"({"type": "BertPreTokenizer"})");
    recipe.decoder = made_stage(R"({"type": "WordPiece", "prefix": "##", "cleanup": true})");
  } else {
    recipe.pre_tokenizer = recipe.decoder = made_stage(byte_level_json(false));
  }
  return recipe;
}

void add_class_template(const TokenizerClass& kind, const SpecialTokens& special,
                        TokenizerRecipe& recipe) {
  using enum TokenizerClass::Family;
  if (kind.family() == Gpt2) {
    for (const char* key : {"add_bos_token", "add_eos_token"})
      recipe.config[key].allow_only({"false"});
    return;
  }
  const AddedTokens added(recipe.added_tokens, recipe.model->vocabulary());
  const auto token_and_id = [&](std::string_view role) {
    const std::string content = special.of_role(role);
    const AddedToken* token = added.find(content);
    if (token == nullptr) {
      fail(ErrorKind::Format, "the tokenizer's vocabulary lacks its {}_token {}", role,
           quoted_name(content));
    }
    return text("[{}, {}]", json_string(content), token->id);
  };
  JsonMembers step{
      {"type", R"("BertProcessing")"}, {"cls", token_and_id("cls")}, {"sep", token_and_id("sep")}};
  if (kind.family() != Bert) {
    step["type"] = R"("RobertaProcessing")";
    step["trim_offsets"] = kind.family() == Roberta ? "true" : "false";
    step["add_prefix_space"] = "false";
  }
  recipe.post_processor = made_stage(object_json(step));
}

}  // namespace wick::models
