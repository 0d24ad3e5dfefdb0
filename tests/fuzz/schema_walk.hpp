#pragma once

#include <optional>
#include <random>
#include <stdexcept>
#include <string>

#include "models/serving/schema/pushdown.hpp"

namespace wick::fuzz {

/// Writes random bytes that a grammar allows. Returns nothing if they make no whole value within
/// `max_bytes`, and throws `logic_error` at a dead end.
inline std::optional<std::string> random_text(const models::schema::Grammar& grammar,
                                              std::mt19937& random, std::size_t max_bytes) {
  // Repeating the bytes of JSON's syntax makes values end, and makes escapes common.
  std::string bytes = R"(""""""""""]]]}}},,,\\\\uudD)";
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  models::schema::Readings readings = models::schema::first_readings();
  for (std::string written; written.size() < max_bytes;) {
    const bool is_whole = may_end(grammar, readings);
    if (is_whole && random() % 4 == 0) return written;
    models::schema::Readings next;
    for (std::size_t tried = 0; tried < bytes.size() && next.empty(); ++tried) {
      std::swap(bytes[tried], bytes[tried + random() % (bytes.size() - tried)]);
      next = readings_after(grammar, readings, bytes[tried]);
      if (!next.empty()) written += bytes[tried];
    }
    if (next.empty() && is_whole) return written;
    if (next.empty()) throw std::logic_error("a dead end after " + written);
    readings = std::move(next);
  }
  return {};
}

}  // namespace wick::fuzz
