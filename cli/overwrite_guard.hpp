// Keeps a command from writing its result over what it reads.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wick::cli {

/// Throws if `output`, which `flag` names, is one of `inputs`, by any path or link. A folder stands
/// for the files in it, at any depth, and "-" for standard input. Empty names are ignored.
void refuse_to_overwrite(const std::string& output, std::string_view flag,
                         const std::vector<std::string>& inputs);

/// Calls `refuse_to_overwrite`, then checks that `output` is writable before any work is done.
void check_output(const std::string& output, std::string_view flag,
                  const std::vector<std::string>& inputs);

}  // namespace wick::cli
