// From a GGUF file's vocabulary to a tokenizer.json.
#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.hpp"
#include "models/hub/gguf/translation.hpp"
#include "models/hub/gguf/vocabulary.hpp"
#include "models/hub/json_object.hpp"
#include "models/hub/scored_merges.hpp"

namespace wick::models::gguf {
namespace {

using std::int64_t;

/// Appends an item to the inside of a JSON list or object.
void append_item(std::string& items, std::string_view item) {
  if (!items.empty()) items += ',';
  items += item;
}

const WordSplitting& splitting_named(const Json& name, const Model& model) {
  const bool is_gpt2 = model.metadata["general.architecture"].string("") == "gpt2";
  if (name.is_null() && !is_gpt2)
    name.refuse("so the file does not say how to split words: convert the model again");
  const std::string wanted = text(" {} ", name.string("gpt-2"));
  std::string known;
  for (const WordSplitting& splitting : word_splittings()) {
    if (text(" {} ", splitting.names).find(wanted) != std::string::npos) return splitting;
    known += text(" {}", splitting.names);
  }
  name.refuse("which Wick does not support: it has" + known);
}

class TokenizerMaker {
 public:
  explicit TokenizerMaker(const Model& model) : model_(model), list_(model), keys_(list_.keys) {}

  std::string make() {
    switch (list_.kind) {
      case TokenizerKind::ByteLevel: read_byte_level(); break;
      case TokenizerKind::SentencePiece: read_sentence_piece(); break;
      case TokenizerKind::WordPiece: read_word_piece(); break;
    }
    refuse_other_keys();
    stages_["added_tokens"] = added_tokens();
    // The two long lists are appended in place, because each copy of them would take megabytes.
    std::string json = R"({"version": "1.0", "model": {)" + settings_ + R"(, "vocab": {)";
    for (int64_t id = 0; id < std::ssize(list_.tokens); ++id)
      json.append(id == 0 ? "" : ",").append(text("{}:{}", json_string(list_.spelling(id)), id));
    json += '}';
    if (list_.kind != TokenizerKind::WordPiece)
      json.append(R"(, "merges": [)").append(merges_).append("]");
    return std::move(json.append("},").append(json_text(stages_).substr(1)));
  }

 private:
  void refuse_other_keys() {
    keys_["remove_extra_whitespaces"].allow_only({"false"});
    // These do not change how text is encoded, or are for another kind of tokenizer.
    for (const char* key : {"pre", "scores", "merges", "token_type_count", "suppress_tokens",
                            "add_sep_token", "clean_spaces"})
      (void)keys_[key];
    for (const auto& [key, value] : model_.file.metadata) {
      if (key.ends_with("_token_id")) (void)keys_[key.substr(key.rfind('.') + 1)];
    }
    keys_.refuse_unread();
  }

  [[nodiscard]] int64_t needed_id(std::string_view role) {
    const std::optional<int64_t> id = list_.id_of(role);
    if (!id) fail(ErrorKind::Format, "{} does not say which is its {} token", model_.path, role);
    return *id;
  }

  /// Phi-3's special tokens take the white space after them, which only the model's name tells.
  [[nodiscard]] bool is_named_phi3() const {
    std::string name = model_.metadata["general.name"].string("");
    std::erase(name, '-');
    for (char& letter : name) letter |= ' ';
    return list_.kind == TokenizerKind::SentencePiece && name.find("phi3") != std::string::npos;
  }

  [[nodiscard]] std::optional<std::set<double>> listed_ids(std::string_view key) const {
    const files::GgufValue* list = Keys(model_, "").list(key, false);
    if (list == nullptr) return {};
    std::vector<double> ids = list->numbers();
    std::erase_if(ids, [](double id) { return std::isnan(id); });
    return std::set(ids.begin(), ids.end());
  }

  [[nodiscard]] std::string added_tokens() const {
    const std::optional<std::set<double>> left = listed_ids(kLeftStripKey);
    const std::optional<std::set<double>> right = listed_ids(kRightStripKey);
    const bool is_phi = is_named_phi3();
    std::string tokens;
    for (int64_t id = 0; id < std::ssize(list_.tokens); ++id) {
      if (!list_.is_special(id) && list_.types[id] != TokenType::UserDefined) continue;
      const std::string token = list_.spelling(id);
      const bool lstrip = left && left->contains(static_cast<double>(id));
      const bool rstrip =
          right ? right->contains(static_cast<double>(id))
                : is_phi && token != "<unk>" && token != "<s>" && token != "<|endoftext|>";
      append_item(tokens, text(R"({{"id":{},"content":{},"special":{},"normalized":false,)"
                               R"("lstrip":{},"rstrip":{}}})",
                               id, json_string(token), list_.is_special(id), lstrip, rstrip));
    }
    return '[' + tokens + ']';
  }

  /// Puts the bos and eos tokens around each text, if the file asks for them.
  void read_template(bool adds_bos) {
    JsonObject special;
    const auto part = [&](std::string_view role, bool usual) -> std::string {
      if (!keys_[text("add_{}_token", role)].boolean(usual)) return "";
      const int64_t id = needed_id(role);
      const std::string token = json_string(list_.spelling(id));
      special[list_.spelling(id)] = text(R"({{"id":{0},"ids":[{1}],"tokens":[{0}]}})", token, id);
      return text(R"({{"SpecialToken":{{"id":{},"type_id":0}}}})", token);
    };
    const std::string bos = part("bos", adds_bos);
    const std::string eos = part("eos", false);
    if (special.empty()) return;
    const auto around = [&](char sequence) {
      std::string parts = bos;
      append_item(parts, text(R"({{"Sequence":{{"id":"{}","type_id":0}}}})", sequence));
      if (!eos.empty()) append_item(parts, eos);
      return parts;
    };
    stages_["post_processor"] = text(
        R"({{"type":"TemplateProcessing","single":[{0}],"pair":[{0},{1}],"special_tokens":{2}}})",
        around('A'), around('B'), json_text(special));
  }

  void read_byte_level() {
    const WordSplitting& splitting = splitting_named(keys_["pre"], model_);
    const files::GgufValue* merges = keys_.list("merges", true);
    if (merges == nullptr) keys_["merges"].refuse("but byte-level BPE needs merges");
    for (const std::string_view merge : merges->strings()) append_item(merges_, json_string(merge));
    settings_ = text(R"("type": "BPE", "ignore_merges": {})", splitting.ignore_merges);
    std::string steps;
    for (const std::string_view pattern : splitting.patterns) {
      if (pattern.empty()) break;
      append_item(steps, text(R"({{"type":"Split","pattern":{{"Regex":{}}},"behavior":"Isolated",)"
                              R"("invert":false}})",
                              json_string(pattern)));
    }
    stages_["decoder"] = text(
        R"({{"type":"ByteLevel","add_prefix_space":false,"trim_offsets":false,"use_regex":{}}})",
        splitting.ends_as_gpt2);
    append_item(steps, stages_["decoder"]);
    stages_["pre_tokenizer"] = R"({"type":"Sequence","pretokenizers":[)" + steps + "]}";
    if (keys_["normalizer.nfc"].boolean(splitting.normalizes_nfc))
      stages_["normalizer"] = R"({"type":"NFC"})";
    // llama.cpp applies this key only to SentencePiece.
    (void)keys_["add_space_prefix"];
    read_template(splitting.adds_bos);
  }

  void read_sentence_piece() {
    const files::GgufValue* given = keys_.list("scores", false);
    const std::vector<double> scores = given != nullptr ? given->numbers() : std::vector<double>();
    if (scores.size() < list_.tokens.size() ||
        std::ranges::any_of(scores, [](double score) { return std::isnan(score); }))
      keys_["scores"].refuse(text("but each of the {} tokens needs a score", list_.tokens.size()));
    merges_ = merges_by_score(list_.tokens, scores,
                              [&](int64_t id) { return list_.types[id] == TokenType::Normal; });
    settings_ = text(R"("type": "BPE", "byte_fallback": true, "fuse_unk": true, "unk_token": {})",
                     json_string(list_.spelling(needed_id("unk"))));
    const Json scheme = keys_["metaspace.prepend_scheme"];
    const bool prefixes = keys_["add_space_prefix"].boolean(true) && scheme.string("") != "never";
    const std::string mark = R"({"type":"Replace","pattern":{"String":" "},"content":"▁"})";
    if (prefixes && !scheme.is_null()) {
      stages_["pre_tokenizer"] =
          text(R"({{"type":"Metaspace","replacement":"▁","prepend_scheme":{},"split":false}})",
               scheme.dump());
    } else {
      stages_["normalizer"] = text(R"({{"type":"Sequence","normalizers":[{}{}]}})",
                                   prefixes ? R"({"type":"Prepend","prepend":"▁"},)" : "", mark);
    }
    stages_["decoder"] =
        text(R"({{"type":"Sequence","decoders":[{{"type":"Replace","pattern":{{"String":"▁"}},)"
             R"("content":" "}},{{"type":"ByteFallback"}},{{"type":"Fuse"}}{}]}})",
             prefixes ? R"(,{"type":"Strip","content":" ","start":1,"stop":0})" : "");
    read_template(true);
  }

  void read_word_piece() {
    const auto token_and_id = [&](std::string_view role) {
      const int64_t id = needed_id(role);
      return text("[{},{}]", json_string(list_.spelling(id)), id);
    };
    settings_ = text(R"("type": "WordPiece", "unk_token": {}, "continuing_subword_prefix": "##", )"
                     R"("max_input_chars_per_word": 100)",
                     json_string(list_.spelling(needed_id("unk"))));
    const bool lowercase = keys_["normalizer.lowercase"].boolean(true);
    stages_["normalizer"] =
        text(R"({{"type":"BertNormalizer","clean_text":true,"handle_chinese_chars":true,)"
             R"("strip_accents":{},"lowercase":{}}})",
             keys_["normalizer.strip_accents"].boolean(lowercase), lowercase);
    stages_["pre_tokenizer"] = R"({"type":"BertPreTokenizer"})";
    stages_["decoder"] = R"({"type":"WordPiece","prefix":"##","cleanup":true})";
    stages_["post_processor"] = text(R"({{"type":"BertProcessing","cls":{},"sep":{}}})",
                                     token_and_id("cls"), token_and_id("sep"));
    // llama.cpp always puts [CLS] and [SEP] around the text.
    for (const char* key : {"add_bos_token", "add_eos_token", "add_space_prefix"}) (void)keys_[key];
  }

  const Model& model_;
  TokenList list_;
  Keys& keys_;
  /// The members of the subword model, other than its lists.
  std::string settings_;
  std::string merges_;
  JsonObject stages_;
};

}  // namespace

std::string tokenizer_json(const Model& model) { return TokenizerMaker(model).make(); }

}  // namespace wick::models::gguf
