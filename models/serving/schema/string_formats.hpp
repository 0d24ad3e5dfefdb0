#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wick::models::schema {

/// An anchored pattern for the usual spellings of a `format`, all of which are valid. A format that
/// has none is only an annotation.
[[nodiscard]] std::optional<std::string> pattern_of_format(std::string_view format);

}  // namespace wick::models::schema
