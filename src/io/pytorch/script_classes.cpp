#include "io/pytorch/script_classes.hpp"

#include <algorithm>

namespace wick::files {
namespace {

/// Removes and returns what comes before `end`, and removes that too.
std::string_view take_until(std::string_view& rest, std::string_view end) {
  const std::string_view taken = rest.substr(0, rest.find(end));
  rest.remove_prefix(std::min(taken.size() + end.size(), rest.size()));
  return taken;
}

/// Reads a line such as `__buffers__ = ["a", "b", ]`. PyTorch does not escape the names.
ScriptModuleClass::Names declared_names(std::string_view line) {
  ScriptModuleClass::Names names;
  for (take_until(line, "\""); !line.empty(); take_until(line, "\""))
    names.emplace(take_until(line, "\","));
  return names;
}

}  // namespace

void ScriptClasses::add_file(std::string path, std::string_view code) {
  std::ranges::replace(path, '/', '.');
  ClassesOfFile& classes = files_[path];
  ScriptModuleClass* current = nullptr;
  while (!code.empty()) {
    std::string_view line = take_until(code, "\n");
    if (line.starts_with("class ")) {
      take_until(line, " ");
      const std::string name(take_until(line, "("));
      current = line.starts_with("Module)") ? &classes[name] : nullptr;
    } else if (current != nullptr && line.starts_with("  __parameters__ = ")) {
      current->parameters = declared_names(line);
    } else if (current != nullptr && line.starts_with("  __buffers__ = ")) {
      current->buffers = declared_names(line);
    }
  }
}

const ScriptModuleClass* ScriptClasses::find(std::string_view name) const {
  const std::size_t dot = name.rfind('.');
  const auto file = files_.find(name.substr(0, dot));
  if (file == files_.end()) return nullptr;
  const auto found = file->second.find(name.substr(dot + 1));
  return found != file->second.end() ? &found->second : nullptr;
}

}  // namespace wick::files
