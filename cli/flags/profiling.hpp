#pragma once

#include <CLI/App.hpp>
#include <wick/profiler.hpp>

#include <filesystem>
#include <optional>

namespace wick::cli {

/// `--profile`, from the parsing of the flags to the end of the command.
class Profiling {
 public:
  void add_flags(CLI::App& command);
  /// Prints the table and writes the trace, if the flag was given.
  void finish();

 private:
  Profile profile_;
  std::optional<Profiler> profiler_;
  std::filesystem::path trace_ = "wick-trace.json";
};

}  // namespace wick::cli
