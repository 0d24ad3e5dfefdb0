#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/tokenizer/recipe.hpp"
#include "models/tokenizer/tokenizer_class.hpp"

namespace wick::models {

/// transformers adds the tokens of these roles in this order.
inline constexpr std::array<std::string_view, 7> kTokenRoles{"bos", "eos", "unk", "sep",
                                                             "pad", "cls", "mask"};

/// The tokens that tokenizer_config.json, special_tokens_map.json and added_tokens.json add.
class SpecialTokens {
 public:
  SpecialTokens(const ModelFolder& folder, const Json& config, const TokenizerClass& kind);

  /// The token for a role such as "cls". It is empty if there is none.
  [[nodiscard]] std::string of_role(std::string_view role) const;
  /// Adds them to the added tokens of `recipe`, in the order that gives transformers' ids.
  void add_to(TokenizerRecipe& recipe) const;

 private:
  struct Role {
    AddedToken token;
    /// Whether no file names it.
    bool is_default;
  };

  void read_roles(const Json& file);
  void read_added_tokens_file(const Json& file);

  std::map<std::string, Role, std::less<>> roles_;
  std::vector<AddedToken> extra_;
  /// The tokens that the files give ids, by those ids.
  std::multimap<TokenId, AddedToken> numbered_;
  /// Whether the flags of `numbered_` take the place of those in tokenizer.json.
  bool overrides_;
  bool mask_takes_space_;
};

}  // namespace wick::models
