#include "models/tokenizer/chat_templates.hpp"

#include <wick/file.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <set>
#include <vector>

#include "base/fail.hpp"
#include "models/hub/listing.hpp"
#include "models/hub/model_folder.hpp"

namespace wick::models {
namespace {

constexpr std::string_view kDefaultTemplate = "default";

std::string template_file(std::string_view name) {
  if (name == kDefaultTemplate) return "chat_template.jinja";
  return text("{}/{}.jinja", kChatTemplatesFolder, name);
}

bool is_plain_template_name(std::string_view name) {
  return name.find_first_of(std::string_view("/\\:\0", 4)) == std::string_view::npos;
}

/// The entries of a config that transformers' `special_tokens_map` has.
NamedTokens read_named_tokens(const Json& config, const JsonMembers& role_tokens) {
  NamedTokens tokens;
  const auto add = [&](const std::string& name, const Json& token) {
    const Json content = token.is_object() ? token["content"] : token;
    if (name.ends_with("_token") && content.is_string()) tokens[name] = content.view();
  };
  config.each_member(add);
  for (const char* key : {"extra_special_tokens", "model_specific_special_tokens"}) {
    if (config[key].is_object()) config[key].each_member(add);
  }
  for (const auto& [name, json] : role_tokens) add(name, Json::parse(json, name));
  return tokens;
}

}  // namespace

ChatTemplates::ChatTemplates(const ModelFolder& folder, const Json& config,
                             const JsonMembers& role_tokens)
    : tokens_(read_named_tokens(config, role_tokens)) {
  read_files(folder);
  if (!are_files_) read_json(folder, config);
  if (const std::optional<std::string> problem = folder.missing_chat_template())
    fault_.emplace(ErrorKind::Io, *problem);
}

void ChatTemplates::read_files(const ModelFolder& folder) {
  // Not every source of files can list a folder, so these usual names are always tried.
  std::set<std::string> names{std::string(kDefaultTemplate), "tool_use", "rag"};
  for (const std::string& file : folder.names_in(kChatTemplatesFolder)) {
    if (file.ends_with(".jinja")) names.insert(file.substr(0, file.rfind('.')));
  }
  for (const std::string& name : names) {
    if (!folder.has(template_file(name))) continue;
    sources_[name] = folder.source().contents(folder.path(template_file(name)), Json::kMaxBytes,
                                              "a chat template");
    are_files_ = true;
  }
}

void ChatTemplates::read_json(const ModelFolder& folder, const Json& config) {
  // The processors of models that also take pictures have kept their template in this file.
  constexpr std::string_view kFile = "chat_template.json";
  std::optional<std::string> file;
  if (config["chat_template"].is_null() && folder.has(kFile))
    file = folder.source().contents(folder.path(kFile), Json::kMaxBytes, "JSON");
  try {
    const Json entry = (file ? Json::parse(*file, folder.path(kFile)) : config)["chat_template"];
    if (file) from_processor_ = entry.dump();
    if (entry.is_array()) {
      for (const Json& item : entry.items())
        sources_[item["name"].string()] = item["template"].view();
    } else if (entry.is_object()) {
      entry.each_member(
          [&](const std::string& name, const Json& source) { sources_[name] = source.view(); });
    } else if (!entry.is_null()) {
      sources_.emplace(kDefaultTemplate, entry.view());
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Format) throw;
    fault_.emplace(error);
    sources_.clear();
  }
}

std::optional<std::string_view> ChatTemplates::choose(const ChatTemplateOptions& options) const {
  if (options.chat_template) {
    const auto named = sources_.find(*options.chat_template);
    return named != sources_.end() ? named->second : *options.chat_template;
  }
  if (fault_) throw Error(fault_->kind(), fault_->what());
  if (sources_.empty()) return std::nullopt;
  auto found = options.tools.empty() ? sources_.end() : sources_.find("tool_use");
  if (found == sources_.end()) found = sources_.find(kDefaultTemplate);
  if (found != sources_.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [name, source] : sources_) names.push_back(name);
  fail(ErrorKind::Value,
       "the model has no default chat template: set the option chat_template to one of {}",
       quoted_names(names));
}

AuthoredPrompt ChatTemplates::render(std::span<const ChatMessage> messages,
                                     const ChatTemplateOptions& options) const {
  const std::optional<std::string_view> source = choose(options);
  if (!source) {
    fail(ErrorKind::Value,
         "the model has no chat template: use one that is tuned for chat, or give a template as "
         "the option chat_template");
  }
  return render_chat_prompt(*source, tokens_, messages, options);
}

bool ChatTemplates::mention(std::string_view part) const {
  return std::ranges::any_of(
      sources_, [&](const auto& named) { return named.second.find(part) != std::string::npos; });
}

void ChatTemplates::save(const std::filesystem::path& folder, JsonMembers& config) const {
  if (!from_processor_.empty()) config["chat_template"] = from_processor_;
  // A file that is already there would take the place of the config's template.
  std::error_code error;
  if (!are_files_ && !std::filesystem::exists(folder / template_file(kDefaultTemplate), error))
    return;
  for (const auto& [name, source] : sources_) {
    if (!is_plain_template_name(name)) continue;
    // If this fails, so does the writing, which says why.
    if (name != kDefaultTemplate)
      std::filesystem::create_directory(folder / kChatTemplatesFolder, error);
    write_file(folder / template_file(name), source);
  }
}

}  // namespace wick::models
