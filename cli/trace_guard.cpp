#include "trace_guard.hpp"

#include <wick/file.hpp>

#include <algorithm>
#include <filesystem>

#include "format.hpp"
#include "overwrite_guard.hpp"
#include "train/run_files.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

/// Compares two paths, neither of which needs to exist yet.
bool is_same_place(const fs::path& a, const fs::path& b) {
  std::error_code error;
  const fs::path place = fs::weakly_canonical(fs::absolute(a, error), error);
  return !error && place == fs::weakly_canonical(fs::absolute(b, error), error);
}

void refuse_outputs(const std::string& trace, const fs::path& out) {
  std::vector<fs::path> outputs{"/dev/stdout"};
  if (!out.empty()) {
    outputs.push_back(out);
    for (const char* file : kRunFiles) outputs.push_back(out / file);
  }
  if (std::ranges::any_of(outputs,
                          [&](const fs::path& each) { return is_same_place(trace, each); }))
    fail(ErrorKind::Value, "--trace {} would replace the command's output: choose another name",
         trace);
}

bool is_empty_or_a_trace(const std::string& path) {
  constexpr std::string_view kStart = R"({"traceEvents":)";
  const std::string start = read_file(path, std::ssize(kStart));
  return start.empty() || start == kStart;
}

}  // namespace

void check_trace(const std::string& trace, const CommandPaths& paths) {
  refuse_outputs(trace, paths.out);
  std::error_code ignored;
  if (!fs::exists(trace, ignored) || fs::is_directory(trace, ignored)) return;
  // A folder of inputs may hold the last run's trace.
  std::vector<std::string> inputs = paths.arguments;
  std::erase_if(inputs, [&](const std::string& each) { return fs::is_directory(each, ignored); });
  check_output(trace, "--trace", inputs);
  // This also covers the inputs that no argument names, such as shards and a folder's pictures.
  if (is_empty_or_a_trace(trace)) return;
  fail(ErrorKind::Value,
       "--trace {} would replace a file that is not a trace, and may be an input: choose another "
       "name",
       trace);
}

}  // namespace wick::cli
