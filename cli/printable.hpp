// Makes untrusted text safe to print.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace wick::cli {

/// Escapes control characters as JSON does, because a terminal would interpret them.
std::string printable(std::string_view plain);
/// Like `printable`, but keeps the line breaks of an error that lists its faults on indented lines.
std::string printable_error(std::string_view message);
std::string in_quotes(std::string_view plain);
/// Replaces each control character with a space, so that the text stays on one line.
std::string without_controls(std::string_view plain);
/// Removes the control characters other than line feeds and tabs.
std::string for_terminal(std::string_view plain);

/// Replaces each byte that is not UTF-8 with its own U+FFFD. Stored class names depend on that
/// count, which differs from that of `replace_invalid_utf8`.
std::string replace_invalid_bytes(std::string_view bytes);

/// Such as "1 tensor" and "2 tensors".
std::string counted(std::uint64_t count, std::string_view noun);

using Metadata = std::map<std::string, std::string>;

/// `shape` is JSON already.
std::string tensor_as_json(std::string_view name, std::string_view dtype, const std::string& shape);
std::string metadata_as_json(const Metadata& metadata);
/// Empty if there is none. Long values are cut.
std::string metadata_as_lines(const Metadata& metadata);

}  // namespace wick::cli
