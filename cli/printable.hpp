// Text from a file, made safe to print.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace wick::cli {

/// With control characters as JSON escapes them, because a terminal would obey them.
std::string printable(std::string_view plain);
std::string in_quotes(std::string_view plain);

/// Such as "1 tensor" and "2 tensors".
std::string counted(std::uint64_t count, std::string_view noun);

using Metadata = std::map<std::string, std::string>;

std::string metadata_as_json(const Metadata& metadata);
/// Empty if there is none. Long values are cut.
std::string metadata_as_lines(const Metadata& metadata);

}  // namespace wick::cli
