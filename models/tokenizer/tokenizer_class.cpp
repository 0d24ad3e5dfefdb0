#include "models/tokenizer/tokenizer_class.hpp"

#include <wick/json.hpp>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "models/hub/model_folder.hpp"
#include "models/tokenizer/sentence_piece.hpp"
#include "models/tokenizer/special_tokens.hpp"

namespace wick::models {
namespace {

using Family = TokenizerClass::Family;

struct KnownClass {
  std::string_view name;
  /// The values of `model_type` that stand for it, with spaces between them.
  std::string_view model_types;
  Family family;
};

constexpr auto kKnownClasses = std::to_array<KnownClass>({
    {"PreTrainedTokenizer", "", Family::Generic},
    {"TokenizersBackend", "modernbert", Family::Generic},
    {"BertTokenizer", "bert bros ernie megatron-bert nezha nomic_bert", Family::Bert},
    {"ConvBertTokenizer", "convbert", Family::Bert},
    {"DistilBertTokenizer", "distilbert", Family::Bert},
    {"ElectraTokenizer", "electra", Family::Bert},
    {"LayoutLMTokenizer", "layoutlm", Family::Bert},
    {"MobileBertTokenizer", "mobilebert", Family::Bert},
    {"SqueezeBertTokenizer", "squeezebert", Family::Bert},
    {"MPNetTokenizer", "mpnet", Family::MpNet},
    {"RobertaTokenizer", "roberta data2vec-text ibert roberta-prelayernorm", Family::Roberta},
    {"BartTokenizer", "bart", Family::Roberta},
    {"LEDTokenizer", "led", Family::Roberta},
    {"LongformerTokenizer", "longformer", Family::Roberta},
    {"DebertaTokenizer", "deberta", Family::Deberta},
    {"GPT2Tokenizer", "gpt2 gpt_neo gptj", Family::Gpt2},
    {"Qwen2Tokenizer", "qwen2 qwen3", Family::Qwen2},
    {"WhisperTokenizer", "whisper", Family::Whisper},
    {"LlamaTokenizer", "llama", Family::Llama},
    {"GemmaTokenizer", "gemma gemma2", Family::Gemma},
    {"T5Tokenizer", "t5 mt5", Family::T5},
    {"XLMRobertaTokenizer", "xlm-roberta xlm-roberta-xl xmod", Family::XlmRoberta},
    {"CamembertTokenizer", "camembert", Family::Camembert},
    {"AlbertTokenizer", "albert", Family::Albert},
    {"DebertaV2Tokenizer", "deberta-v2", Family::DebertaV2},
});

bool has_type(const Json& step, std::string_view type) { return step["type"].string("") == type; }

void set_member(Json& step, const char* member, const char* json) {
  JsonMembers members = members_of(step);
  members[member] = json;
  step = made_stage(object_json(members));
}

/// Gives a step's member the value of a key of the config, if that has one.
void override_flag(Json& step, const char* member, const Json& key) {
  if (!key.is_null()) set_member(step, member, key.boolean() ? "true" : "false");
}

void apply_bert_keys(TokenizerRecipe& recipe) {
  Json& step = recipe.normalizer;
  if (!has_type(step, "BertNormalizer")) return;
  override_flag(step, "lowercase", recipe.config["do_lower_case"]);
  override_flag(step, "handle_chinese_chars", recipe.config["tokenize_chinese_chars"]);
  // Here null is a value of its own, which follows `do_lower_case`.
  if (recipe.config.contains("strip_accents")) set_member(step, "strip_accents", "null");
  override_flag(step, "strip_accents", recipe.config["strip_accents"]);
  recipe.config_changes["do_lower_case"] = step["lowercase"].dump();
  recipe.config_changes["tokenize_chinese_chars"] = step["handle_chinese_chars"].dump();
  recipe.config_changes["strip_accents"] = step["strip_accents"].dump();
}

void apply_byte_level_keys(TokenizerRecipe& recipe) {
  if (!has_type(recipe.pre_tokenizer, "ByteLevel")) return;
  override_flag(recipe.pre_tokenizer, "add_prefix_space", recipe.config["add_prefix_space"]);
  recipe.config_changes["add_prefix_space"] = recipe.pre_tokenizer["add_prefix_space"].dump();
  if (!has_type(recipe.post_processor, "RobertaProcessing")) return;
  override_flag(recipe.post_processor, "add_prefix_space", recipe.config["add_prefix_space"]);
  override_flag(recipe.post_processor, "trim_offsets", recipe.config["trim_offsets"]);
}

/// These classes keep only the charsmap of the file's normalizer, and drop white space as
/// SentencePiece does. Many files would make a token of a space at the end of a text.
void apply_sentence_piece(TokenizerRecipe& recipe, bool add_prefix_space) {
  const std::vector<Json> steps = read_steps(recipe.normalizer, "normalizers");
  const auto charsmap =
      std::ranges::find_if(steps, [](const Json& step) { return has_type(step, "Precompiled"); });
  recipe.normalizer = charsmap != steps.end() ? *charsmap : made_stage("null");
  set_metaspace(recipe, add_prefix_space, true);
}

}  // namespace

TokenizerClass::TokenizerClass(const ModelFolder& folder, const Json& config)
    : key_(config["tokenizer_class"]) {
  bool is_model_type = false;
  if (key_.is_null()) {
    const Json model = folder.optional_json("config.json");
    is_model_type = model["tokenizer_class"].is_null();
    key_ = model[is_model_type ? "model_type" : "tokenizer_class"];
  }
  std::string name = key_.string("");
  if (!is_model_type) name_ = name;
  if (name.ends_with("Fast")) name.resize(name.size() - 4);
  for (const KnownClass& known : kKnownClasses) {
    const bool is_listed =
        text(" {} ", known.model_types).find(text(" {} ", name)) != std::string::npos;
    if (name.empty() || !(is_model_type ? is_listed : name == known.name)) continue;
    family_ = known.family;
    name_ = known.name;
  }
  if (key_.is_null() && !folder.has("tokenizer.json") && folder.has("vocab.txt")) {
    family_ = Family::Bert;
    name_ = "BertTokenizer";
  }
  // GPT-2's and Llama's classes would replace stages in which Wick follows the file.
  if (family_ == Family::Generic || family_ == Family::Gpt2 || family_ == Family::Llama)
    name_.clear();
}

std::string_view TokenizerClass::default_token(std::string_view role) const {
  // The order is that of `kTokenRoles`.
  using Tokens = std::array<std::string_view, kTokenRoles.size()>;
  const Tokens tokens = [&]() -> Tokens {
    switch (family_) {
      case Family::Albert: return {"[CLS]", "[SEP]", "<unk>", "[SEP]", "<pad>", "[CLS]", "[MASK]"};
      case Family::Deberta:
      case Family::DebertaV2:
        return {"[CLS]", "[SEP]", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"};
      case Family::Bert: return {"", "", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"};
      case Family::MpNet: return {"<s>", "</s>", "[UNK]", "</s>", "<pad>", "<s>", "<mask>"};
      case Family::Roberta:
      case Family::Camembert:
      case Family::XlmRoberta: return {"<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>"};
      case Family::Whisper:
      case Family::Gpt2: return {"<|endoftext|>", "<|endoftext|>", "<|endoftext|>"};
      case Family::Llama: return {"<s>", "</s>", "<unk>"};
      case Family::Qwen2: return {"", "<|endoftext|>", "<|endoftext|>", "", "<|endoftext|>"};
      case Family::Gemma: return {"<bos>", "<eos>", "<unk>", "", "<pad>"};
      case Family::T5: return {"", "</s>", "<unk>", "", "<pad>"};
      default: return {};
    }
  }();
  return tokens.at(std::ranges::find(kTokenRoles, role) - kTokenRoles.begin());
}

void TokenizerClass::apply(TokenizerRecipe& recipe) const {
  recipe.config_changes["tokenizer_class"] =
      json_string(name_.empty() ? "PreTrainedTokenizerFast" : name_);
  switch (family_) {
    case Family::Bert: apply_bert_keys(recipe); break;
    case Family::MpNet:
      apply_bert_keys(recipe);
      if (has_type(recipe.post_processor, "RobertaProcessing"))
        set_member(recipe.post_processor, "trim_offsets", "false");
      break;
    case Family::Roberta:
    case Family::Deberta:
    case Family::Whisper:
    case Family::Gpt2: apply_byte_level_keys(recipe); break;
    case Family::T5:
    case Family::XlmRoberta:
      if (recipe.model->type() == "Unigram") {
        apply_sentence_piece(
            recipe, family_ == Family::T5 || recipe.config["add_prefix_space"].boolean(true));
      }
      break;
    default: break;
  }
}

}  // namespace wick::models
