#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "models/tokenizer/recipe.hpp"

namespace wick::models {

/// The class of transformers that AutoTokenizer would choose for a folder. Most classes build
/// their own stages from the keys of tokenizer_config.json, whatever tokenizer.json says.
class TokenizerClass {
 public:
  /// `Generic` follows tokenizer.json, and `Other` is a class that Wick knows nothing of.
  enum class Family : std::uint8_t {
    Other,
    Generic,
    Bert,
    MpNet,
    Roberta,
    Deberta,
    Gpt2,
    Qwen2,
    Whisper,
    Llama,
    Gemma,
    T5,
    XlmRoberta,
    Camembert,
    Albert,
    DebertaV2
  };

  TokenizerClass(const ModelFolder& folder, const Json& config);

  [[nodiscard]] Family family() const { return family_; }
  /// The `tokenizer_class`, or else the `model_type`, that decided it. It may be null.
  [[nodiscard]] const Json& key() const { return key_; }
  /// The class's own token for a role such as "pad". It is empty if there is none.
  [[nodiscard]] std::string_view default_token(std::string_view role) const;
  /// Whether keys such as `add_prefix_space` can change what transformers does.
  [[nodiscard]] bool may_read_step_keys() const {
    return family_ != Family::Generic && family_ != Family::T5;
  }

  /// Changes the stages as the class does, and notes what a saved config needs to get them back.
  void apply(TokenizerRecipe& recipe) const;

 private:
  Json key_;
  Family family_ = Family::Other;
  /// The name to save, which is empty for the generic class.
  std::string name_;
};

}  // namespace wick::models
