#include "models/tokenizer/piece.hpp"

#include "base/fail.hpp"
#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {

std::vector<ByteOrigin> own_origins(std::string_view text) {
  if (text.size() > UINT32_MAX) {
    fail(ErrorKind::Value, "the text has {} bytes, and the limit for offsets is {}", text.size(),
         UINT32_MAX);
  }
  std::vector<ByteOrigin> origins;
  origins.reserve(text.size());
  CancellationPoll poll;
  for (std::size_t at = 0; at < text.size(); poll()) {
    const auto start = static_cast<std::uint32_t>(at);
    next_character(text, at);
    while (origins.size() < at) origins.push_back({start, static_cast<std::uint32_t>(at)});
  }
  return origins;
}

void RewrittenText::copy(Piece source) {
  text += source.text;
  if (source.origins != nullptr)
    origins.insert(origins.end(), source.origins, source.origins + source.text.size());
}

void RewrittenText::align_before(Piece source, std::size_t end) {
  if (source.origins == nullptr) return;
  const std::uint32_t start = source.origins[0].start;
  origins.resize(text.size(), end > 0 ? source.origins[end - 1] : ByteOrigin{start, start});
}

void RewrittenText::align_all(Piece source, std::span<const std::uint32_t> replaced) {
  origins.reserve(text.size());
  std::size_t from = 0;
  std::size_t to = 0;
  CancellationPoll poll;
  for (const std::uint32_t count : replaced) {
    const bool replaces = count > 0 && from < source.text.size();
    next_character(text, to);
    origins.resize(to, source.origins[replaces || from == 0 ? from : from - 1]);
    for (std::uint32_t i = 0; i < count && from < source.text.size(); ++i)
      next_character(source.text, from);
    poll(1 + count);
  }
}

RewrittenText with_prefix(std::string_view prefix, Piece piece) {
  RewrittenText result;
  if (piece.text.empty()) return result;
  result.text.reserve(prefix.size() + piece.text.size());
  result.text = prefix;
  result.align(piece, 0);
  result.copy(piece);
  return result;
}

}  // namespace wick::models
