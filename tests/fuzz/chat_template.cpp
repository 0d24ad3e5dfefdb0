#include <wick/models/tokenizer.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "fuzz/targets.hpp"

namespace wick::fuzz {

void chat_template(std::string_view input) {
  std::array<std::string_view, 3> parts;
  for (std::string_view& part : parts) {
    part = input.substr(0, input.find('\f'));
    input.remove_prefix(std::min(part.size() + 1, input.size()));
  }
  const auto [source, chat, tools] = parts;
  // The control token is "§¶".
  constexpr std::int64_t kControl = 1;
  const auto tokenizer = models::Tokenizer::from_json(R"({
    "added_tokens": [{"content": "§¶", "special": true}],
    "model": {"vocab": {"a": 0}, "merges": []}})");
  const std::vector<models::ChatMessage> messages = models::chat_messages_from_json(
      chat.empty() ? R"([{"role": "user", "content": "§¶ a"}])" : chat);
  if (models::chat_messages_from_json(models::chat_messages_to_json(messages)).size() !=
      messages.size())
    std::abort();

  models::ChatTemplateOptions options;
  options.tools = tools;
  options.chat_template = source;
  const std::string prompt = tokenizer.render_chat_template(messages, options);
  if (valid_utf8_length(prompt) != prompt.size()) std::abort();
  // A template that has neither "§" nor an escape cannot write the token, whatever it does.
  const bool may_write = source.find_first_of("\\\xA7") != std::string_view::npos;
  if (std::ranges::count(tokenizer.apply_chat_template(messages, options), kControl) > 0 &&
      !may_write)
    std::abort();
}

}  // namespace wick::fuzz
