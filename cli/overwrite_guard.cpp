#include "overwrite_guard.hpp"

#include <wick/error.hpp>
#include <wick/file.hpp>

#include <filesystem>
#include <optional>
#include <set>

#include "format.hpp"

namespace wick::cli {
namespace {

namespace fs = std::filesystem;

/// Returns the path by which `input` reaches `file`. `visited` guards against cycles of links. A
/// folder that cannot be read is skipped, and the command reports it later.
std::optional<fs::path> find_in(const fs::path& input, const fs::path& file,
                                std::set<fs::path>& visited) {
  std::error_code error;
  if (fs::equivalent(input, file, error)) return input;
  if (!fs::is_directory(input, error) || !visited.insert(fs::canonical(input, error)).second)
    return std::nullopt;
  for (const fs::directory_entry& entry : fs::directory_iterator(input, error)) {
    if (auto found = find_in(entry.path(), file, visited)) return found;
  }
  return std::nullopt;
}

}  // namespace

void refuse_to_overwrite(const std::string& output, std::string_view flag,
                         const std::vector<std::string>& inputs) {
  if (std::error_code error; !fs::is_regular_file(output, error)) return;
  std::set<fs::path> visited;
  for (const std::string& input : inputs) {
    if (const auto found = find_in(input == "-" ? "/dev/stdin" : input, output, visited)) {
      throw Error(ErrorKind::Value, text("{} {} would replace the input {}: choose another name",
                                         flag, output, found->string()));
    }
  }
}

void check_output(const std::string& output, std::string_view flag,
                  const std::vector<std::string>& inputs) {
  // With no path, results go to the standard output.
  if (output.empty()) return;
  refuse_to_overwrite(output, flag, inputs);
  check_writable(output);
}

}  // namespace wick::cli
