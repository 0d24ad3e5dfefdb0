#include "models/tokenizer/charsmap.hpp"

#include <utf8proc.h>
#include <wick/text.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/unicode_versions.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

/// SentencePiece's own rules take 240 KB, and their longest replacement has 33 bytes.
constexpr std::size_t kMostCharsmapBytes = 1 << 24;
constexpr std::size_t kMostReplacementBytes = 1024;
/// `tokenizers` looks up a longer grapheme cluster only a character at a time.
constexpr std::size_t kMostClusterBytes = 5;

/// A unit with this bit holds a value, which is where a replacement starts. Any other is a node.
constexpr std::uint32_t kValueBit = 1U << 31;

/// A value's label matches no byte.
std::uint32_t unit_label(std::uint32_t unit) { return unit & (kValueBit | 0xFF); }
bool unit_has_value(std::uint32_t unit) { return (unit & (kValueBit | 0x100)) == 0x100; }
/// A node's index XOR this offset is the index of its value, and XOR a byte that of a child.
std::uint32_t unit_offset(std::uint32_t unit) {
  return unit >> 10 << ((unit & 0x200) != 0 ? 8 : 0);
}

constexpr std::string_view kBase64Digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string from_base64(const Json& encoded) {
  std::string_view digits = encoded.view();
  if (digits.size() / 4 * 3 > kMostCharsmapBytes)
    encoded.refuse(text("but the limit for a charsmap is {} bytes", kMostCharsmapBytes));
  while (digits.ends_with('=')) digits.remove_suffix(1);
  std::string bytes;
  std::uint32_t bits = 0;
  int count = 0;
  for (const char digit : digits) {
    const std::size_t value = kBase64Digits.find(digit);
    if (value == std::string_view::npos) encoded.refuse("which is not base64");
    bits = bits << 6 | static_cast<std::uint32_t>(value);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

std::uint32_t little_endian_at(std::string_view bytes, std::size_t at) {
  std::uint32_t number = 0;
  for (std::size_t i = 4; i-- > 0;)
    number = number << 8 | static_cast<unsigned char>(bytes[at + i]);
  return number;
}

/// Where the extended grapheme cluster that starts at `at` ends.
std::size_t cluster_end(std::string_view text, std::size_t at) {
  utf8proc_int32_t state = 0;
  CancellationPoll poll;
  for (char32_t last = next_character(text, at); at < text.size(); poll()) {
    std::size_t next = at;
    const char32_t c = next_character(text, next);
    if (last < 0x80 && c < 0x80 && last != '\r') break;
    if (utf8proc_grapheme_break_stateful(static_cast<utf8proc_int32_t>(stand_in(last)),
                                         static_cast<utf8proc_int32_t>(stand_in(c)), &state))
      break;
    last = c;
    at = next;
  }
  return at;
}

/// Notes for `align_all` that `to` took the place of `from`, a character for a character. As in
/// `tokenizers`, the last character so far takes those that are left over, if there is one.
void count_replaced(std::string_view from, std::string_view to,
                    std::vector<std::uint32_t>& replaced) {
  const std::size_t before = count_characters(from);
  const std::size_t after = count_characters(to);
  for (std::size_t i = 0; i < after; ++i) replaced.push_back(i < before ? 1 : 0);
  if (before > after && !replaced.empty())
    replaced.back() += static_cast<std::uint32_t>(before - after);
}

}  // namespace

std::string precompiled_json(std::string_view charsmap) {
  std::string digits;
  for (std::size_t at = 0; at < charsmap.size(); at += 3) {
    const std::string_view group = charsmap.substr(at, 3);
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i)
      bits |= std::uint32_t{static_cast<unsigned char>(group[i])} << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i)
      digits += i <= group.size() ? kBase64Digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text(R"({{"type": "Precompiled", "precompiled_charsmap": "{}"}})", digits);
}

Charsmap::Charsmap(const Json& encoded) {
  if (encoded.is_null() || encoded.view().empty()) return;
  // The trie's size in bytes comes first, then its units, and then the replacements.
  const std::string bytes = from_base64(encoded);
  const std::size_t size = bytes.size() < 4 ? 0 : little_endian_at(bytes, 0);
  if (size == 0 || size % 4 != 0 || size > bytes.size() - 4)
    encoded.refuse("but its trie is cut off, or has a wrong size");
  for (std::size_t at = 4; at < 4 + size; at += 4) units_.push_back(little_endian_at(bytes, at));
  replacements_ = bytes.substr(4 + size);
  check_rules(encoded);
}

void Charsmap::check_rules(const Json& encoded) const {
  if (valid_utf8_length(replacements_) < replacements_.size())
    encoded.refuse("but its replacements are not valid UTF-8");
  for (std::size_t at = 0; at < replacements_.size();) {
    const std::size_t end = std::min(replacements_.find('\0', at), replacements_.size());
    if (end - at > kMostReplacementBytes)
      encoded.refuse(text("but the limit for a replacement is {} bytes", kMostReplacementBytes));
    at = end + 1;
  }
  for (std::size_t node = 0; node < units_.size(); ++node) {
    if (!unit_has_value(units_[node])) continue;
    const std::size_t value = node ^ unit_offset(units_[node]);
    const std::size_t start = value < units_.size() ? units_[value] & ~kValueBit : SIZE_MAX;
    if (start >= replacements_.size() || is_continuation(replacements_[start]))
      encoded.refuse(text("but unit {} of its trie leads to no replacement", node));
  }
}

std::optional<std::string_view> Charsmap::find(std::string_view key) const {
  if (units_.empty()) return std::nullopt;
  std::size_t at = unit_offset(units_[0]);
  for (const unsigned char byte : key) {
    at ^= byte;
    if (byte == 0 || at >= units_.size() || unit_label(units_[at]) != byte) break;
    const std::uint32_t node = units_[at];
    at ^= unit_offset(node);
    if (unit_has_value(node)) return replacements_.c_str() + (units_[at] & ~kValueBit);
  }
  return std::nullopt;
}

RewrittenText Charsmap::operator()(Piece piece) const {
  RewrittenText result;
  result.text.reserve(piece.text.size());
  std::vector<std::uint32_t> replaced;
  const auto put = [&](std::string_view from, std::string_view to) {
    result.text += to;
    if (piece.origins != nullptr) count_replaced(from, to, replaced);
  };
  CancellationPoll poll;
  for (std::size_t at = 0; at < piece.text.size(); poll()) {
    const std::string_view cluster = piece.text.substr(at, cluster_end(piece.text, at) - at);
    at += cluster.size();
    if (const auto whole = cluster.size() <= kMostClusterBytes ? find(cluster) : std::nullopt) {
      put(cluster, *whole);
      continue;
    }
    for (std::size_t end = 0; end < cluster.size(); poll()) {
      const std::size_t begin = end;
      next_character(cluster, end);
      const std::string_view character = cluster.substr(begin, end - begin);
      put(character, character == cluster ? character : find(character).value_or(character));
    }
  }
  if (piece.origins != nullptr) result.align_all(piece, replaced);
  return result;
}

}  // namespace wick::models
