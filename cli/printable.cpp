#include "printable.hpp"

#include <wick/text.hpp>

#include "format.hpp"
#include "json_text.hpp"

namespace wick::cli {

namespace {

/// Replaces each C0 or C1 control character, and DEL, with what `replace` gives for its code.
std::string replace_controls(std::string_view plain, std::string (*replace)(unsigned char)) {
  std::string shown;
  for (const unsigned char byte : replace_invalid_utf8(plain)) {
    const bool ends_c1 = byte >= 0x80 && byte < 0xa0 && shown.ends_with('\xc2');
    if (ends_c1) shown.pop_back();
    if (ends_c1 || byte < 0x20 || byte == 0x7f) {
      shown += replace(byte);
    } else {
      shown += static_cast<char>(byte);
    }
  }
  return shown;
}

}  // namespace

std::string printable(std::string_view plain) {
  return replace_controls(plain, [](unsigned char code) { return text("\\u{:04x}", code); });
}

std::string printable_error(std::string_view message) {
  std::string shown;
  while (true) {
    const std::size_t end = message.find("\n  ");
    shown += printable(message.substr(0, end));
    if (end == std::string_view::npos) return shown;
    shown += '\n';
    message.remove_prefix(end + 1);
  }
}

std::string without_controls(std::string_view plain) {
  return replace_controls(plain, [](unsigned char /*code*/) { return std::string(" "); });
}

std::string for_terminal(std::string_view plain) {
  return replace_controls(plain, [](unsigned char code) {
    return std::string(code == '\n' || code == '\t' ? 1 : 0, static_cast<char>(code));
  });
}

std::string in_quotes(std::string_view plain) { return printable(json_string(plain)); }

std::string replace_invalid_bytes(std::string_view bytes) {
  std::string valid;
  while (true) {
    const std::size_t length = valid_utf8_length(bytes);
    valid += bytes.substr(0, length);
    if (length == bytes.size()) return valid;
    valid += "\uFFFD";
    bytes.remove_prefix(length + 1);
  }
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string tensor_as_json(std::string_view name, std::string_view dtype,
                           const std::string& shape) {
  return json_object(
      {{"name", json_string(name)}, {"dtype", json_string(dtype)}, {"shape", shape}});
}

std::string metadata_as_json(const Metadata& metadata) {
  JsonMembers members;
  for (const auto& [key, value] : metadata) members.emplace_back(key, json_string(value));
  return json_object(members);
}

std::string metadata_as_lines(const Metadata& metadata) {
  constexpr std::size_t kMaxValueBytes = 200;
  std::string lines = metadata.empty() ? "" : "\nmetadata:\n";
  for (const auto& [key, value] : metadata) {
    lines += text("  {} = {}{}\n", printable(key), printable(value.substr(0, kMaxValueBytes)),
                  value.size() > kMaxValueBytes ? "..." : "");
  }
  return lines;
}

}  // namespace wick::cli
