#include "flags/profiling.hpp"

#include <iostream>

#include "train/ranks.hpp"

namespace wick::cli {
namespace {

// Found out at the end, this would waste the run.
std::string trace_fault(const std::string& text) {
  const std::filesystem::path path = text;
  std::error_code ignored;
  if (text.empty() || is_directory(path, ignored)) return '"' + text + "\" is not a file's name";
  if (path.has_parent_path() && !is_directory(path.parent_path(), ignored))
    return "there is no folder " + path.parent_path().string();
  return {};
}

}  // namespace

void Profiling::add_flags(CLI::App& command) {
  CLI::Option* profile = command.add_flag_callback(
      "--profile", [this] { profiler_.emplace(profile_); },
      "Print time and memory by op, and write a trace for Perfetto");
  command.add_option("--trace", trace_, "Where the trace goes")
      ->check(trace_fault)
      ->needs(profile)
      ->type_name("FILE")
      ->default_str(trace_.string());
}

void Profiling::finish() {
  if (!profiler_ || !is_leader()) return;
  profiler_.reset();
  std::cerr << '\n' << profile_.table();
  profile_.export_chrome_trace(trace_);
  std::cerr << "The trace is in " << trace_.string() << '\n';
}

}  // namespace wick::cli
