#pragma once

#include <wick/error.hpp>
#include <wick/models/chat_template.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "models/tokenizer/chat_prompt.hpp"
#include "models/tokenizer/json_fields.hpp"

namespace wick::models {

class ModelFolder;

/// A model's chat templates by name, as text. A fault in them is an error only when one is used.
class ChatTemplates {
 public:
  ChatTemplates() = default;
  /// `role_tokens` has the special tokens that the files give roles, as JSON strings.
  ChatTemplates(const ModelFolder& folder, const Json& config, const JsonMembers& role_tokens);

  /// The result points into this object or into `options`. It is empty if there is no template.
  [[nodiscard]] std::optional<std::string_view> choose(const ChatTemplateOptions& options) const;
  [[nodiscard]] AuthoredPrompt render(std::span<const ChatMessage> messages,
                                      const ChatTemplateOptions& options) const;
  [[nodiscard]] const std::map<std::string, std::string, std::less<>>& by_name() const {
    if (fault_) throw Error(fault_->kind(), fault_->what());
    return sources_;
  }
  /// Whether any of the model's templates has this text in it.
  [[nodiscard]] bool mention(std::string_view part) const;

  /// Writes the templates' files, or puts the templates into the config that is about to be saved.
  void save(const std::filesystem::path& folder, JsonMembers& config) const;

 private:
  void read_files(const ModelFolder& folder);
  void read_json(const ModelFolder& folder, const Json& config);

  std::map<std::string, std::string, std::less<>> sources_;
  bool are_files_ = false;
  /// The templates' JSON, if they came from chat_template.json.
  std::string from_processor_;
  /// Why the templates could not be read, if they could not.
  std::optional<Error> fault_;
  NamedTokens tokens_;
};

}  // namespace wick::models
