// Keeps `--trace` from replacing anything but an earlier trace.
#pragma once

#include <string>
#include <vector>

namespace wick::cli {

struct CommandPaths {
  /// Any of them may name an input.
  std::vector<std::string> arguments;
  /// The file or the run's folder that `--out` names, or empty.
  std::string out;
};

/// Throws if writing the trace would replace an input, an output, or any other file that is neither
/// empty nor a trace.
void check_trace(const std::string& trace, const CommandPaths& paths);

}  // namespace wick::cli
