// GGUF files, made by hand from the format's description.
#pragma once

#include <bit>
#include <map>

#include "io/fixtures.hpp"

namespace wick::fixtures {

inline std::string gguf_string(const std::string& text) { return number(text.size(), 8) + text; }

/// These give a value of the metadata, after the code of its type.
inline std::string gguf_text(const std::string& text) { return number(8, 4) + gguf_string(text); }
inline std::string gguf_count(std::uint32_t count) { return number(4, 4) + number(count, 4); }
inline std::string gguf_real(float real) {
  return number(6, 4) + number(std::bit_cast<std::uint32_t>(real), 4);
}
inline std::string gguf_list(const std::vector<std::string>& values) {
  std::string list = number(9, 4) + values[0].substr(0, 4) + number(values.size(), 8);
  for (const std::string& value : values) list += value.substr(4);
  return list;
}
inline std::string gguf_texts(std::vector<std::string> texts) {
  for (std::string& text : texts) text = gguf_text(text);
  return gguf_list(texts);
}

struct GgufEntry {
  std::string name;
  /// The innermost size comes first, as in the file.
  std::vector<std::uint64_t> sizes;
  std::uint32_t type;
  std::string data;
  /// What the header says of its place, if not the truth.
  std::optional<std::uint64_t> offset = {};
};

using GgufKeys = std::map<std::string, std::string>;

inline std::string gguf_of(const GgufKeys& keys, const std::vector<GgufEntry>& tensors,
                           std::uint32_t version = 3) {
  const auto pad = [](std::string& bytes) { bytes.resize((bytes.size() + 31) / 32 * 32); };
  std::string header = "GGUF" + number(version, 4) + number(tensors.size(), 8);
  header += number(keys.size(), 8);
  for (const auto& [key, value] : keys) header += gguf_string(key) + value;
  std::string data;
  for (const GgufEntry& tensor : tensors) {
    pad(data);
    header += gguf_string(tensor.name) + number(tensor.sizes.size(), 4);
    for (const std::uint64_t size : tensor.sizes) header += number(size, 8);
    header += number(tensor.type, 4) + number(tensor.offset.value_or(data.size()), 8);
    data += tensor.data;
  }
  pad(header);
  return header + data;
}

}  // namespace wick::fixtures
