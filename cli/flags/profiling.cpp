#include "flags/profiling.hpp"

#include <algorithm>
#include <iostream>

#include "flags/literal_arguments.hpp"
#include "trace_guard.hpp"
#include "train/ranks.hpp"

namespace wick::cli {
namespace {

// The path is checked now, because a failure at the end would waste the run.
std::string trace_error(const std::string& text) {
  const std::filesystem::path path = text;
  std::error_code ignored;
  if (text.empty() || is_directory(path, ignored)) return '"' + text + "\" is not a file's name";
  if (path.has_parent_path() && !is_directory(path.parent_path(), ignored))
    return "there is no folder " + path.parent_path().string();
  return {};
}

/// Returns the command's arguments, except for the trace's name.
CommandPaths paths_of(const CLI::App& command) {
  CommandPaths paths;
  for (const CLI::Option* option : command.get_options()) {
    if (option->empty() || option->check_lname("trace")) continue;
    if (option->check_lname("out")) {
      paths.out = as_given(option->results().back());
    } else if (option->get_expected_min() > 0) {
      std::ranges::transform(option->results(), std::back_inserter(paths.arguments), as_given);
    }
  }
  return paths;
}

}  // namespace

void Profiling::add_flags(CLI::App& command) {
  // CLI11 calls this once all arguments are read, but before it has stored that of `--trace`.
  const auto start = [this, &command] {
    const CLI::Option& given = *command.get_option("--trace");
    check_trace(given.empty() ? trace_.string() : as_given(given.results().back()),
                paths_of(command));
    profiler_.emplace(profile_);
  };
  CLI::Option* profile = command.add_flag_callback(
      "--profile", start, "Print time and memory by op, and write a trace for Perfetto");
  command.add_option("--trace", trace_, "Where the trace goes")
      ->check(trace_error)
      ->needs(profile)
      ->type_name("FILE")
      ->default_str(trace_.string());
}

void Profiling::finish() {
  if (!profiler_ || !is_main_rank()) return;
  profiler_.reset();
  std::cerr << '\n' << profile_.table();
  // The command itself may have written a file of that name.
  check_trace(trace_.string(), {});
  profile_.export_chrome_trace(trace_);
  std::cerr << "The trace is in " << trace_.string() << '\n';
}

}  // namespace wick::cli
