#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "models/hub/json.hpp"

namespace wick::models {

/// A regular expression from a config, which matches the whole of a module's name as Python's
/// `re.fullmatch` does.
class NamePattern {
 public:
  /// Errors blame `source`, the setting that the expression was made from.
  NamePattern(std::string_view expression, Json source);

  [[nodiscard]] bool matches(std::string_view name) const { return group(name, 0).has_value(); }
  /// The text of the expression's last group, if the name matches.
  [[nodiscard]] std::optional<std::string_view> last_group(std::string_view name) const;

  /// An expression that matches only this text.
  static std::string escaped(std::string_view plain);

 private:
  struct Code;

  [[nodiscard]] std::optional<std::string_view> group(std::string_view name,
                                                      std::size_t number) const;

  std::shared_ptr<const Code> code_;
  Json source_;
};

}  // namespace wick::models
