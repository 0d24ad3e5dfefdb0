// Quotes names from files and from users, for messages.
#include <utf8proc.h>
#include <wick/text.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace wick {

std::string quoted_name(std::string_view name) {
  constexpr int kMaxCharacters = 60;
  std::string quoted = "\"";
  for (int count = 0; count < kMaxCharacters && !name.empty(); ++count) {
    const int c = take_character(name);
    quoted += utf8proc_category(c) == UTF8PROC_CATEGORY_CC ? " " : encode_character(c);
  }
  return quoted + (name.empty() ? "\"" : "…\"");
}

std::string quoted_names(std::span<const std::string> names) {
  constexpr std::size_t kMaxNames = 20;
  std::string list;
  for (const std::string& name : names.first(std::min(names.size(), kMaxNames)))
    list += (list.empty() ? "" : ", ") + quoted_name(name);
  if (names.size() > kMaxNames) list += text(" and {} more", names.size() - kMaxNames);
  return list;
}

}  // namespace wick
