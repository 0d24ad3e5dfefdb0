#pragma once

#include <string>
#include <string_view>

namespace wick::models {

/// A regular expression that was translated from Oniguruma's syntax, which tokenizer.json uses, to
/// PCRE2's. The two mostly agree.
struct Pcre2Syntax {
  std::string pattern;
  /// The first construct that PCRE2 would read differently and that has no translation, if any.
  std::string unsupported;
};

Pcre2Syntax to_pcre2_syntax(std::string_view oniguruma);

}  // namespace wick::models
