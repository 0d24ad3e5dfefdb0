// The families that Wick has. To add one, write its file, declare its reader here, and give it a
// row in families.cpp.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "models/families/config.hpp"
#include "models/transformer/spec.hpp"

namespace wick::models {

enum class FamilyKind : std::uint8_t {
  Encoder,
  Decoder,
  EncoderDecoder,
  Speech,
  Picture,
  Contrastive
};

struct Family {
  std::string_view model_type;
  /// What the names of its classes in transformers start with.
  std::string_view class_name;
  FamilyKind kind;
  /// Null for ResNet, which is no transformer.
  Spec (*read)(const Json& config);
};

/// timm's configs name an architecture, where those of transformers have a `model_type`.
inline bool is_timm(const Json& config) { return config.contains("architecture"); }

/// The family of a config.json. Every timm model counts as a ResNet.
const Family& family_of(const Json& config);
/// As above, but a family of another kind is an error too, which says what takes it.
const Family& family_of(const Json& config, std::initializer_list<FamilyKind> kinds);
/// Refuses a config of any other family.
void check_family(const Json& config, std::string_view model_type);

/// Reads the config of any transformer.
Spec read_spec(const Json& config);

Spec bart_spec(const Json& json);
Spec bert_spec(const Json& json);
Spec clip_spec(const Json& json);
Spec dinov2_spec(const Json& json);
Spec distilbert_spec(const Json& json);
Spec gemma3_spec(const Json& json);
Spec gemma3_text_spec(const Json& json);
Spec gpt2_spec(const Json& json);
Spec llama_spec(const Json& json);
Spec mistral_spec(const Json& json);
Spec modernbert_spec(const Json& json);
Spec mpnet_spec(const Json& json);
Spec phi3_spec(const Json& json);
Spec qwen2_spec(const Json& json);
Spec qwen3_spec(const Json& json);
Spec roberta_spec(const Json& json);
Spec t5_spec(const Json& json);
Spec vit_spec(const Json& json);
Spec whisper_spec(const Json& json);

}  // namespace wick::models
