#include "models/tokenizer/special_tokens.hpp"

#include <wick/json.hpp>

#include <algorithm>
#include <charconv>
#include <set>

#include "base/text.hpp"
#include "models/hub/model_folder.hpp"

namespace wick::models {

SpecialTokens::SpecialTokens(const ModelFolder& folder, const Json& config,
                             const TokenizerClass& kind)
    : overrides_(config.contains("added_tokens_decoder")),
      mask_takes_space_(kind.family() == TokenizerClass::Family::MpNet) {
  for (const std::string_view role : kTokenRoles) {
    const std::string_view usual = kind.default_token(role);
    if (usual.empty()) continue;
    const bool lstrip = mask_takes_space_ && role == "mask";
    roles_[std::string(role)] = {{.content = std::string(usual), .special = true, .lstrip = lstrip},
                                 true};
  }
  read_roles(config);
  config["added_tokens_decoder"].each_member([&](const std::string& key, const Json& token) {
    TokenId id = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
    if (error != std::errc() || end != key.data() + key.size())
      token.refuse("but its key must be an id");
    numbered_.emplace(id, read_added_token(token));
  });
  // The two older files count only if the config has no list of its own.
  if (overrides_) return;
  read_roles(folder.optional_json("special_tokens_map.json"));
  read_added_tokens_file(folder.optional_json("added_tokens.json"));
}

void SpecialTokens::read_roles(const Json& file) {
  for (const std::string_view role : kTokenRoles) {
    const std::string key = text("{}_token", role);
    if (file.contains(key)) roles_.erase(std::string(role));
    if (file[key].is_null()) continue;
    AddedToken token = read_special_token(file[key]);
    if (mask_takes_space_ && role == "mask" && file[key].is_string()) token.lstrip = true;
    roles_[std::string(role)] = {std::move(token), false};
  }
  const auto add_extra = [&](const std::string& /*role*/, const Json& token) {
    if (!token.is_null()) extra_.push_back(read_special_token(token));
  };
  for (const char* key : {"extra_special_tokens", "additional_special_tokens"}) {
    if (file[key].is_object()) {
      file[key].each_member(add_extra);
    } else {
      for (const Json& token : file[key].items()) add_extra("", token);
    }
  }
}

void SpecialTokens::read_added_tokens_file(const Json& file) {
  std::set<std::string> special;
  for (const auto& [name, role] : roles_) {
    if (!role.is_default) special.insert(role.token.content);
  }
  for (const AddedToken& token : extra_) special.insert(token.content);
  file.each_member([&](const std::string& content, const Json& id) {
    check_added_token_size(content, id);
    const bool is_special = special.contains(content);
    numbered_.emplace(
        read_id(id),
        AddedToken{.content = content, .special = is_special, .normalized = !is_special});
  });
}

std::string SpecialTokens::of_role(std::string_view role) const {
  const auto found = roles_.find(role);
  return found != roles_.end() ? found->second.token.content : "";
}

void SpecialTokens::add_to(TokenizerRecipe& recipe) const {
  std::set<std::string> present;
  for (const AddedToken& token : recipe.added_tokens) present.insert(token.content);
  const auto add = [&](const AddedToken& token, bool overrides = false) {
    if (present.insert(token.content).second || overrides) recipe.added_tokens.push_back(token);
  };
  for (const auto& [id, token] : numbered_) add(token, overrides_);
  for (const std::string_view name : kTokenRoles) {
    const auto found = roles_.find(name);
    if (found == roles_.end()) continue;
    const auto& [token, is_default] = found->second;
    const std::string key = text("{}_token", name);
    // A new id for a token that no file names would have no row in the model's embedding.
    if (is_default && !present.contains(token.content) &&
        !recipe.model->vocabulary().find(token.content))
      continue;
    add(token);
    recipe.config_changes[key] = json_string(token.content);
    if (name == "pad") recipe.pad_token = token.content;
  }
  for (const AddedToken& token : extra_) add(token);
}

}  // namespace wick::models
