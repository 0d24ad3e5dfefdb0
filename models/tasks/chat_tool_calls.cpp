#include "models/tasks/chat_tool_calls.hpp"

#include <wick/error.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "models/tasks/chat_tools.hpp"

namespace wick::models {
namespace {

constexpr std::string_view kHermesStart = "<tool_call>";
constexpr std::string_view kHermesEnd = "</tool_call>";
constexpr std::string_view kLlamaStart = "<|python_tag|>";
constexpr std::string_view kMistralStart = "[TOOL_CALLS]";
constexpr std::string_view kMistralArguments = "[ARGS]";
constexpr std::array kCallStarts{kHermesStart, kLlamaStart, kMistralStart};
constexpr std::string_view kBlanks = " \t\r\n";

std::string_view after_blanks(std::string_view rest) {
  return rest.substr(std::min(rest.find_first_not_of(kBlanks), rest.size()));
}

std::string_view before_blanks(std::string_view start) {
  return start.substr(0, start.find_last_not_of(kBlanks) + 1);
}

/// The place of the first marker that starts a call, or that the end of the text cuts short. It is
/// the text's size if there is none.
std::size_t find_call_start(std::string_view reply) {
  for (std::size_t at = 0; at < reply.size(); ++at) {
    const std::string_view rest = reply.substr(at);
    for (const std::string_view marker : kCallStarts) {
      if (marker.starts_with(rest.substr(0, marker.size()))) return at;
    }
  }
  return reply.size();
}

/// The length of the object or the list that starts the text, by its brackets, or else 0.
std::size_t bracketed_length(std::string_view rest) {
  if (!rest.starts_with('{') && !rest.starts_with('[')) return 0;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < rest.size() && depth <= Json::kMaxLevels; ++at) {
    const char byte = rest[at];
    if (byte == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += byte == '\\' ? 1 : 0;
    } else if (byte == '{' || byte == '[') {
      ++depth;
    } else if ((byte == '}' || byte == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return 0;
}

std::optional<Json> json_if_valid(std::string_view written) {
  try {
    return Json::parse(written, "a tool call");
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Format) throw;
    return {};
  }
}

/// Reads calls from the start of `rest`. After a failure, its members mean nothing.
struct CallCursor {
  bool skip(std::string_view word) {
    const std::string_view start = after_blanks(rest);
    if (start.starts_with(word)) rest = start.substr(word.size());
    return start.starts_with(word);
  }

  std::optional<Json> read_json() {
    rest = after_blanks(rest);
    const std::string_view value = rest.substr(0, bracketed_length(rest));
    rest.remove_prefix(value.size());
    return value.empty() ? std::nullopt : json_if_valid(value);
  }

  bool add(std::string_view name, std::optional<Json> arguments) {
    // Some models write the arguments as OpenAI's API does, in a string.
    if (arguments && arguments->is_string()) arguments = json_if_valid(arguments->view());
    if (!arguments || !(arguments->is_object() || arguments->is_null())) return false;
    if (std::ranges::find(names, name) == names.end()) return false;
    calls.push_back({.name = std::string(name),
                     .arguments = arguments->is_null() ? "{}" : json_as_written(*arguments)});
    return true;
  }

  /// Without a marker, {"name": "f"} alone is more likely an answer than a call.
  bool add_object(const Json& call, bool has_marker) {
    if (!call.is_object() || !call["name"].is_string()) return false;
    const char* key = call.contains("arguments") ? "arguments" : "parameters";
    return (has_marker || call.contains(key)) && add(call["name"].view(), call[key]);
  }

  /// Reads a call, or a list of them.
  bool read_objects(bool has_marker) {
    const std::optional<Json> value = read_json();
    if (!value || value->size() == 0) return false;
    return std::ranges::all_of(value->is_array() ? value->items() : std::vector{*value},
                               [&](const Json& call) { return add_object(call, has_marker); });
  }

  /// Llama 3 puts semicolons or line breaks between its calls.
  bool read_sequence(bool has_marker) {
    do {
      if (!read_objects(has_marker)) return false;
      skip(";");
    } while (after_blanks(rest).starts_with('{'));
    return true;
  }

  bool read_marked() {
    if (skip(kLlamaStart)) return read_sequence(true);
    // A model may end its turn in place of the closing tag.
    if (skip(kHermesStart))
      return read_objects(true) && (skip(kHermesEnd) || after_blanks(rest).empty());
    if (!skip(kMistralStart)) return false;
    rest = after_blanks(rest);
    const std::string_view name = before_blanks(rest.substr(0, rest.find_first_of("[{")));
    if (name.empty()) return read_objects(true);
    rest.remove_prefix(name.size());
    skip(kMistralArguments);
    return add(name, read_json());
  }

  std::span<const std::string> names;
  std::string_view rest;
  std::vector<ToolCall> calls = {};
};

}  // namespace

bool ToolCallReader::is_marker(std::string_view token) {
  return std::ranges::count(kCallStarts, token) > 0 || token == kHermesEnd ||
         token == kMistralArguments;
}

std::string ToolCallReader::step(std::string_view piece) {
  if (names_.empty()) return std::string(piece);
  held_ += piece;
  if (is_in_call_) return {};
  const std::string_view held = held_;
  is_in_call_ = !has_given_text_ && after_blanks(held).starts_with('{');
  if (is_in_call_) return {};
  const std::size_t start = find_call_start(held);
  is_in_call_ = std::ranges::any_of(
      kCallStarts, [&](std::string_view marker) { return held.substr(start).starts_with(marker); });
  // The white space before a call is the template's, and not part of the content.
  std::string given(before_blanks(held.substr(0, start)));
  held_.erase(0, given.size());
  has_given_text_ = has_given_text_ || !given.empty();
  return given;
}

std::string ToolCallReader::finish(std::vector<ToolCall>& calls) {
  const std::string held = std::exchange(held_, {});
  const auto keep = [&](const CallCursor& cursor) {
    calls.insert(calls.end(), cursor.calls.begin(), cursor.calls.end());
  };
  if (CallCursor bare{names_, held};
      !has_given_text_ && bare.read_sequence(false) && after_blanks(bare.rest).empty()) {
    keep(bare);
    return {};
  }
  std::string content;
  bool ends_in_call = false;
  for (std::string_view rest = held; !rest.empty();) {
    if (ends_in_call && after_blanks(rest).empty()) break;
    const std::size_t start = find_call_start(rest);
    CallCursor cursor{names_, rest.substr(start)};
    ends_in_call = cursor.read_marked();
    if (ends_in_call) {
      keep(cursor);
      content += before_blanks(rest.substr(0, start));
      rest = cursor.rest;
    } else {
      const std::string_view plain = rest.substr(0, start + 1);
      content += plain;
      rest.remove_prefix(plain.size());
    }
  }
  return content;
}

}  // namespace wick::models
