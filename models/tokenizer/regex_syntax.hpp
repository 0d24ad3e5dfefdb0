#pragma once

#include <string>
#include <string_view>

namespace wick::models {

/// A tokenizer.json has Oniguruma's regular expressions, which PCRE2 mostly reads alike.
struct Pcre2Syntax {
  std::string pattern;
  /// The first construct that PCRE2 would read in another way and that is not rewritten, if any.
  std::string unsupported;
};

Pcre2Syntax to_pcre2_syntax(std::string_view oniguruma);

}  // namespace wick::models
