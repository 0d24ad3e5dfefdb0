// Files of tensors, made by hand from each format's description.
#pragma once

#include <zlib.h>

#include "support/c_abi.hpp"
#include "support/testing.hpp"

namespace wick::fixtures {

inline std::string number(std::uint64_t value, int width) {
  std::string bytes;
  for (int i = 0; i < width; ++i, value >>= 8U) bytes += static_cast<char>(value);
  return bytes;
}

inline StateDict parse(const std::string& bytes, const LoadOptions& options = {}) {
  return load_bytes(std::as_bytes(std::span(bytes)), options);
}

inline std::vector<std::string> names_of(const StateDict& state) {
  std::vector<std::string> names;
  for (const auto& entry : state) names.push_back(entry.first);
  return names;
}

inline std::vector<std::string> taken(wick_texts texts) {
  std::vector<std::string> list(texts.items, texts.items + texts.count);
  wick_buffer_free(static_cast<const void*>(texts.items));
  return list;
}

inline std::string replaced(std::string bytes, const std::string& from, const std::string& to) {
  return bytes.replace(bytes.rfind(from), from.size(), to);
}

inline std::string deflated(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(plain.data()), plain.size());
  // Without zlib's header and checksum.
  return packed.substr(2, size - 6);
}

struct ZipEntry {
  std::string name;
  std::string data;
  bool deflate = false;
  /// What the directory says of its size, if not the truth.
  std::uint64_t claim = data.size();
};

/// Every size and offset is in a zip64 field, and the local headers have none.
inline std::string zip_of(const std::vector<ZipEntry>& entries) {
  std::string body;
  std::string directory;
  for (const auto& [name, data, deflate, claim] : entries) {
    const std::string packed = deflate ? deflated(data) : data;
    const uLong crc = crc32(0, reinterpret_cast<const Bytef*>(data.data()), data.size());
    const std::string kind = number(45, 2) + number(0, 2) + number(deflate ? 8 : 0, 6);
    directory += "PK\1\2" + number(45, 2) + kind + number(crc, 4) + number(UINT64_MAX, 8);
    directory += number(name.size(), 2) + number(28, 4) + number(0, 8) + number(UINT32_MAX, 4);
    directory += name + number(1, 2) + number(24, 2) + number(claim, 8);
    directory += number(packed.size(), 8) + number(body.size(), 8);
    body += "PK\3\4" + kind + number(0, 12) + number(name.size(), 4);
    body += name + packed;
  }
  const std::string count = number(entries.size(), 8);
  return body + directory + "PK\6\6" + number(44, 8) + number(0, 12) + count + count +
         number(directory.size(), 8) + number(body.size(), 8) + "PK\6\7" + number(0, 4) +
         number(body.size() + directory.size(), 8) + number(1, 4) + "PK\5\6" + number(0, 4) +
         std::string(12, '\xff') + number(0, 2);
}

/// No shorter file loads, and a changed byte gives tensors that can be read, or an error about
/// the file.
inline void expect_damage_is_survived(const std::string& whole) {
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_FAILS(parse(whole.substr(0, size)), Format, "cut off") << size;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    for (const unsigned bits : {0x01U, 0x10U, 0x80U, 0xffU}) {
      std::string damaged = whole;
      damaged[at] = static_cast<char>(static_cast<unsigned char>(damaged[at]) ^ bits);
      try {
        for (const auto& entry : parse(damaged)) (void)bits_of(entry.second);
      } catch (const Error& error) {
        EXPECT_THAT(error.kind(), testing::AnyOf(ErrorKind::Format, ErrorKind::DType))
            << at << ": " << error.what();
      }
    }
  }
}

}  // namespace wick::fixtures
