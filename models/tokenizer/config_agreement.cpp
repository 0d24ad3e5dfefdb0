#include "models/tokenizer/config_agreement.hpp"

#include <optional>
#include <string>

#include "base/text.hpp"
#include "models/tokenizer/json_fields.hpp"
#include "models/tokenizer/metaspace.hpp"
#include "models/tokenizer/post_processor.hpp"

namespace wick::models {
namespace {

/// What the steps of a tokenizer.json do.
struct Effects {
  explicit Effects(const Json& file) {
    for (const Json& step : read_steps(file["normalizer"], "normalizers")) add(step);
    for (const Json& step : read_steps(file["pre_tokenizer"], "pretokenizers")) add(step);
    constexpr std::int64_t kText = -1;
    const Encoding framed = PostProcessor(file["post_processor"])({{kText}, std::nullopt}, true);
    adds_first = !framed.input_ids.empty() && framed.input_ids.front() != kText;
    adds_last = !framed.input_ids.empty() && framed.input_ids.back() != kText;
  }

  void add(const Json& step) {
    const std::string_view type = step["type"].view();
    if (type.starts_with("Bert")) is_bert = true;
    if (type == "BertNormalizer") {
      const bool lowercase = step["lowercase"].boolean();
      lowers_case = lowers_case || lowercase;
      strips_accents = strips_accents || step["strip_accents"].boolean(lowercase);
      splits_chinese = splits_chinese || step["handle_chinese_chars"].boolean();
    }
    if (type == "Lowercase") lowers_case = true;
    if (type == "StripAccents") strips_accents = true;
    if (type == "Prepend" || (type == "ByteLevel" && step["add_prefix_space"].boolean()) ||
        (type == "Metaspace" && Metaspace(step).prepend != Metaspace::Prepend::Never))
      adds_space = true;
  }

  bool is_bert = false;
  bool lowers_case = false;
  bool strips_accents = false;
  bool splits_chinese = false;
  bool adds_space = false;
  bool adds_first = false;
  bool adds_last = false;
};

[[noreturn]] void disagree(const Json& key, std::string_view fact) {
  key.refuse(
      text("but {}. Wick follows tokenizer.json: change one file to agree with the other", fact));
}

/// Throws unless `key` agrees with what tokenizer.json does. A null key stands for `otherwise`, or
/// agrees if there is none.
void check_flag(const Json& key, bool is_done, std::string_view action,
                std::optional<bool> otherwise = {}) {
  if (key.boolean(otherwise.value_or(is_done)) != is_done)
    disagree(key, text("tokenizer.json does {}{}", is_done ? "" : "not ", action));
}

/// transformers' BERT tokenizers read the first three keys, and its others the last three.
void check_steps(const Json& config, const Effects& does) {
  if (does.is_bert) {
    check_flag(config["do_lower_case"], does.lowers_case, "lower the case");
    check_flag(config["tokenize_chinese_chars"], does.splits_chinese, "part Chinese characters");
    if (config.contains("strip_accents"))
      check_flag(config["strip_accents"], does.strips_accents, "strip accents", does.lowers_case);
  } else {
    check_flag(config["add_prefix_space"], does.adds_space, "put a space before the text");
    check_flag(config["add_bos_token"], does.adds_first, "put a token before the text");
    check_flag(config["add_eos_token"], does.adds_last, "put a token after the text");
  }
}

/// Refuses a token that tokenizer.json lacks, because transformers would add it with a new id.
void check_known(const Json& token, const Tokenizer& tokenizer) {
  const Json content = token.is_object() ? token["content"] : token;
  if (content.is_string() && !content.view().empty() && !tokenizer.token_to_id(content.view()))
    disagree(content, "tokenizer.json has no such token");
}

void check_tokens(const Json& config, const Tokenizer& tokenizer) {
  for (const char* role : {"bos", "eos", "unk", "sep", "pad", "cls", "mask"})
    check_known(config[text("{}_token", role)], tokenizer);
  const auto check_member = [&](const std::string& /*role*/, const Json& token) {
    check_known(token, tokenizer);
  };
  for (const char* key : {"additional_special_tokens", "extra_special_tokens"}) {
    if (config[key].is_object()) {
      config[key].each_member(check_member);
    } else {
      for (const Json& token : config[key].items()) check_known(token, tokenizer);
    }
  }
  config["added_tokens_decoder"].each_member(check_member);
}

}  // namespace

void check_agreement(const Json& config, const Json& file, const Tokenizer& tokenizer) {
  config["split_special_tokens"].allow_only({"false"});
  check_steps(config, Effects(file));
  check_tokens(config, tokenizer);
}

}  // namespace wick::models
