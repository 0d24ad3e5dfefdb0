// Strings with taint tracking: each byte remembers who wrote it.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "models/tokenizer/authorship.hpp"
#include "models/tokenizer/jinja/sandbox.hpp"

namespace wick::models::jinja {

/// Valid UTF-8. Offsets are in bytes.
class Text {
 public:
  Text() = default;
  Text(std::string_view bytes, Author author) { append(bytes, author); }

  [[nodiscard]] std::string_view view() const { return {bytes_.data(), bytes_.size()}; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] std::span<const Author> authors() const { return authors_; }
  /// The least trusted author of any byte.
  [[nodiscard]] Author author() const;
  [[nodiscard]] Text part(std::size_t begin, std::size_t end) const;

  void append(std::string_view bytes, Author author);
  void append(const Text& other) { append(other, 0, other.size()); }
  void append(const Text& other, std::size_t begin, std::size_t end);

 private:
  MeteredVector<char> bytes_;
  MeteredVector<Author> authors_;
};

}  // namespace wick::models::jinja
