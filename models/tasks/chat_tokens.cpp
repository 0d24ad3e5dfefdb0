#include "models/tasks/chat_tokens.hpp"

#include <wick/error.hpp>

#include <algorithm>
#include <string>

#include "models/tokenizer/control_tokens.hpp"

namespace wick::models {
namespace {

using std::int64_t;
using ChatIds = std::span<const int64_t>;

std::string full_text(const Tokenizer& tokenizer, ChatIds ids) {
  return tokenizer.decode(ids, {.skip_special_tokens = false});
}

bool may_be_control(const Tokenizer& tokenizer, int64_t id) {
  return looks_like_control_token(tokenizer.id_to_token(id).value_or("")) ||
         is_special_token(tokenizer, id);
}

/// The first id, and those after it up to the next that may be a control token.
ChatIds first_run(const Tokenizer& tokenizer, ChatIds ids) {
  std::size_t length = 1;
  while (length < ids.size() && !may_be_control(tokenizer, ids[length])) ++length;
  return ids.first(length);
}

/// How many of the first ids of `run` have exactly this text, or 0 if no start of it has.
std::size_t count_spelling(const Tokenizer& tokenizer, ChatIds run, const std::string& wanted) {
  if (full_text(tokenizer, run) == wanted) return run.size();
  // A template may put plain text after a reply. Bisection finds where that starts.
  std::size_t least = 1;
  for (std::size_t most = run.size(); least < most;) {
    const std::size_t middle = least + (most - least) / 2;
    if (full_text(tokenizer, run.first(middle)).size() < wanted.size()) {
      least = middle + 1;
    } else {
      most = middle;
    }
  }
  return full_text(tokenizer, run.first(least)) == wanted ? least : 0;
}

}  // namespace

bool is_special_token(const Tokenizer& tokenizer, int64_t id) {
  return tokenizer.decode({id}).empty() && !full_text(tokenizer, {&id, 1}).empty();
}

std::optional<int64_t> end_of_turn_token(const Tokenizer& tokenizer,
                                         const ChatTemplateOptions& options) {
  constexpr std::string_view kReply = "The reply ends here";
  std::string prompt;
  try {
    // A third message is needed where only the next role's token ends a turn.
    prompt = tokenizer.render_chat_template(
        {{"user", "Hello"}, {"assistant", std::string(kReply)}, {"user", "Thanks"}}, options);
  } catch (const Error& error) {
    // A template may refuse these messages, and yet take the caller's.
    if (error.kind() != ErrorKind::Value && error.kind() != ErrorKind::Format) throw;
  }
  const std::size_t reply = prompt.rfind(kReply);
  if (reply == std::string::npos) return {};
  const Encoding rest =
      tokenizer.encode(prompt.substr(reply + kReply.size()), {.add_special_tokens = false});
  for (const int64_t id : rest.input_ids) {
    const std::string token = full_text(tokenizer, {&id, 1});
    if (token.find_first_not_of(" \t\r\n") == std::string::npos) continue;
    // Some tokenizers have a token such as <end_of_turn>, but do not mark it as special.
    const bool is_tag = token.size() > 2 && token.starts_with('<') && token.ends_with('>');
    return is_tag || is_special_token(tokenizer, id) ? std::optional(id) : std::nullopt;
  }
  return {};
}

std::vector<int64_t> respelled_like(const Tokenizer& tokenizer, ChatIds earlier, ChatIds prompt) {
  std::vector<int64_t> ids;
  ChatIds rest = prompt;
  // Runs start with the same id, and have no other control token, so those all come from `prompt`.
  while (!earlier.empty() && !rest.empty() && earlier.front() == rest.front()) {
    const ChatIds known = first_run(tokenizer, earlier);
    const std::size_t count =
        count_spelling(tokenizer, first_run(tokenizer, rest), full_text(tokenizer, known));
    if (count == 0) break;
    ids.insert(ids.end(), known.begin(), known.end());
    earlier = earlier.subspan(known.size());
    rest = rest.subspan(count);
  }
  ids.insert(ids.end(), rest.begin(), rest.end());
  // A decoder may treat a token differently at the end of a run than before the next token.
  if (full_text(tokenizer, ids) == full_text(tokenizer, prompt)) return ids;
  return {prompt.begin(), prompt.end()};
}

}  // namespace wick::models
