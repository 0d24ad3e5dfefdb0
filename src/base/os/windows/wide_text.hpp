// Conversion between Wick's UTF-8 and the UTF-16 of Windows' calls.
#pragma once

#include <string>
#include <string_view>

namespace wick::os {

/// Text that is not UTF-8 is an error.
std::wstring to_wide(std::string_view utf8);

/// An unpaired surrogate becomes U+FFFD.
std::string to_utf8(std::wstring_view wide);

}  // namespace wick::os
