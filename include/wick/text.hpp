// Checks UTF-8, and quotes names as Wick's own messages do.
#pragma once

#include <wick/api.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace wick {

/// The length in bytes of the longest prefix that is valid UTF-8.
[[nodiscard]] WICK_API std::size_t valid_utf8_length(std::string_view bytes);

/// Replaces each maximal subpart of an invalid sequence with U+FFFD, as Unicode recommends.
[[nodiscard]] WICK_API std::string replace_invalid_utf8(std::string_view bytes);

/// The number of final bytes, from 0 to 3, that begin a character but do not complete it. A reader
/// of a stream keeps them until more bytes arrive.
[[nodiscard]] WICK_API std::size_t incomplete_utf8_length(std::string_view bytes);

/// Puts untrusted text in double quotes, for a message. Control characters become spaces, invalid
/// bytes become U+FFFD, and the text is truncated after 60 characters.
[[nodiscard]] WICK_API std::string quoted_name(std::string_view name);

/// Quotes the first 20 names, separates them with commas, and counts the rest.
[[nodiscard]] WICK_API std::string quoted_names(std::span<const std::string> names);

}  // namespace wick
