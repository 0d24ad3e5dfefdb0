// The classes of a TorchScript archive. Its pickle gives each module's attributes, but only the
// declarations in its source code say which of them are parameters and buffers.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace wick::files {

struct ScriptModuleClass {
  using Names = std::set<std::string, std::less<>>;

  Names parameters;
  /// Early releases did not declare them, and took every other tensor for a buffer.
  std::optional<Names> buffers;
};

class ScriptClasses {
 public:
  /// Scans the declarations of one file, whose path is such as "__torch__/torch/nn/linear".
  void add_file(std::string path, std::string_view code);

  /// Takes a name such as "__torch__.torch.nn.linear.Linear". Null if that is no module.
  [[nodiscard]] const ScriptModuleClass* find(std::string_view name) const;

 private:
  using ClassesOfFile = std::map<std::string, ScriptModuleClass, std::less<>>;

  std::map<std::string, ClassesOfFile, std::less<>> files_;
};

}  // namespace wick::files
