#include "models/families/families.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "models/transformer/saving.hpp"

namespace wick::models {
namespace {

constexpr auto kFamilies = std::to_array<Family>({
    {"bert", "Bert", FamilyKind::Encoder, bert_spec},
    {"distilbert", "DistilBert", FamilyKind::Encoder, distilbert_spec},
    {"roberta", "Roberta", FamilyKind::Encoder, roberta_spec},
    {"xlm-roberta", "XLMRoberta", FamilyKind::Encoder, roberta_spec},
    {"mpnet", "MPNet", FamilyKind::Encoder, mpnet_spec},
    {"modernbert", "ModernBert", FamilyKind::Encoder, modernbert_spec},
    {"gpt2", "GPT2", FamilyKind::Decoder, gpt2_spec},
    {"llama", "Llama", FamilyKind::Decoder, llama_spec},
    {"mistral", "Mistral", FamilyKind::Decoder, mistral_spec},
    {"qwen2", "Qwen2", FamilyKind::Decoder, qwen2_spec},
    {"qwen3", "Qwen3", FamilyKind::Decoder, qwen3_spec},
    {"gemma3_text", "Gemma3", FamilyKind::Decoder, gemma3_text_spec},
    {"gemma3", "Gemma3", FamilyKind::Decoder, gemma3_spec},
    {"phi3", "Phi3", FamilyKind::Decoder, phi3_spec},
    {"t5", "T5", FamilyKind::EncoderDecoder, t5_spec},
    {"bart", "Bart", FamilyKind::EncoderDecoder, bart_spec},
    {"whisper", "Whisper", FamilyKind::Speech, whisper_spec},
    {"vit", "ViT", FamilyKind::Picture, vit_spec},
    {"dinov2", "Dinov2", FamilyKind::Picture, dinov2_spec},
    {"clip", "CLIP", FamilyKind::Contrastive, clip_spec},
    {"resnet", "ResNet", FamilyKind::Picture, nullptr},
});

Json family_key(const Json& config) {
  return config[config["model_type"].is_null() && is_timm(config) ? "architecture" : "model_type"];
}

[[noreturn]] void redirect(const Json& config, const Family& family) {
  // This table is indexed by `FamilyKind`.
  constexpr std::array kUses{
      "an encoder of text: it is for `wick embed`, `rerank`, `classify`, `tag` or `answer`, as its "
      "head allows, or in code for Embedder and the other tasks on text",
      "a model that generates text: it is for `wick generate`, or in code for TextGenerator",
      "an encoder-decoder: it is for `wick generate`, or in code for TextGenerator",
      "a model that transcribes speech: it is for `wick transcribe`, or in code for Transcriber",
      "a model of pictures: it is for `wick classify` or `wick embed`, or in code for "
      "ImageClassifier or ImageEmbedder",
      "a model of pictures and text: it is for `wick classify` or `wick embed`, or in code for "
      "ImageClassifier, ImageEmbedder or Embedder"};
  family_key(config).refuse(kUses.at(static_cast<std::size_t>(family.kind)));
}

}  // namespace

const Family& family_of(const Json& config) {
  if (config["model_type"].is_null() && is_timm(config)) return kFamilies.back();
  const auto* found =
      std::ranges::find(kFamilies, config["model_type"].view(), &Family::model_type);
  if (found != kFamilies.end()) return *found;
  std::string known;
  for (const Family& family : kFamilies)
    known += text("{}{}", known.empty() ? "" : ", ", family.model_type);
  config["model_type"].refuse("which Wick does not support: it has " + known);
}

const Family& family_of(const Json& config, std::initializer_list<FamilyKind> kinds) {
  const Family& family = family_of(config);
  if (std::ranges::count(kinds, family.kind) == 0) redirect(config, family);
  return family;
}

void check_family(const Json& config, std::string_view model_type) {
  const Family& wanted = *std::ranges::find(kFamilies, model_type, &Family::model_type);
  if (&family_of(config, {wanted.kind}) == &wanted) return;
  family_key(config).refuse(text(R"(but this class is for "{}": load it as a {})", model_type,
                                 family_of(config).read != nullptr ? "Transformer" : "ResNet"));
}

Spec read_spec(const Json& config) {
  const Family& family = family_of(config);
  if (family.read == nullptr) {
    family_key(config).refuse(
        "but of timm's models and of ResNets, Wick has only ResNets, which are no transformers: "
        "they "
        "are for `wick classify`, or in code for ImageClassifier or ResNet");
  }
  // `auto_map` names custom model code. Phi-3's configs name the code that transformers now has.
  if (family.model_type != "phi3") config["auto_map"].allow_only({});
  // `transformers_weights` names another file of weights.
  config["transformers_weights"].allow_only({});
  config["quantization_config"].allow_only({kOwnQuantization});
  config["add_cross_attention"].allow_only({"false"});
  config["pruned_heads"].allow_only({"{}"});
  Spec spec = family.read(config);
  const bool has_both =
      family.kind == FamilyKind::EncoderDecoder || family.kind == FamilyKind::Speech;
  if (!has_both) config["is_encoder_decoder"].allow_only({"false"});
  config["is_causal"].allow_only({spec.last_stack().causal ? "true" : "false"});
  if (family.kind == FamilyKind::Encoder) config["is_decoder"].allow_only({"false"});
  return spec;
}

}  // namespace wick::models
