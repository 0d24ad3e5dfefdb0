#include "base/os/text_decoder.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "base/fail.hpp"

namespace wick::os {

TextDecoder::TextDecoder(const std::string& encoding) {
  // An empty name means the locale's encoding, and a suffix such as //IGNORE drops bad bytes.
  const bool plain = !encoding.empty() && encoding.find('/') == std::string::npos;
  converter_ = plain ? iconv_open("UTF-8", encoding.c_str()) : nullptr;
  if (plain && reinterpret_cast<std::intptr_t>(converter_) != -1) return;
  if (plain && errno == ENOMEM) throw std::bad_alloc();
  fail(ErrorKind::Value,
       R"(this system cannot decode "{}": the option encoding takes a name that `iconv -l` lists)",
       encoding);
}

TextDecoder::~TextDecoder() { iconv_close(static_cast<iconv_t>(converter_)); }

std::size_t TextDecoder::decode(std::string_view bytes, bool last, std::string& text) {
  auto* const converter = static_cast<iconv_t>(converter_);
  char* in = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  for (std::array<char, 16384> buffer{};;) {
    char* out = buffer.data();
    std::size_t room = buffer.size();
    // Windows-1255 and 1258 hold a letter back in case an accent follows. A null input frees it.
    const bool flush = last && left == 0;
    const bool failed = iconv(converter, flush ? nullptr : &in, &left, &out, &room) == SIZE_MAX;
    const bool done = failed ? errno != E2BIG : flush || !last;
    text.append(buffer.data(), out);
    if (done) return bytes.size() - left;
  }
}

}  // namespace wick::os
