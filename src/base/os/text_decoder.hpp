// The system's conversion from other encodings to UTF-8.
#pragma once

#include <wick/api.hpp>

#include <string>
#include <string_view>

namespace wick::os {

class TextDecoder : detail::Pinned {
 public:
  /// `encoding` is a name that `iconv -l` lists. Any other is an error.
  explicit TextDecoder(const std::string& encoding);
  ~TextDecoder();

  /// Appends to `text` up to the first character that is invalid or incomplete, and returns the
  /// number of bytes used. `last` says that no bytes will follow.
  std::size_t decode(std::string_view bytes, bool last, std::string& text);

 private:
  void* converter_;
};

}  // namespace wick::os
