// Builds the program's JSON output. Each function takes and returns JSON text, on one line.
#pragma once

#include <wick/json.hpp>

#include <cmath>
#include <concepts>
#include <string>
#include <utility>
#include <vector>

#include "format.hpp"

namespace wick::cli {

/// The shortest digits that read back as `value`. JSON has no NaN or infinity, so those give null.
template <class T>
  requires std::floating_point<T> || std::integral<T>
std::string json_number(T value) {
  return std::isfinite(value) ? text("{}", value) : "null";
}

/// Joins `to_text(item)` for all the items.
template <class Range, class ToText>
std::string join(const Range& items, const ToText& to_text, const char* separator = ", ") {
  std::string joined;
  const char* before = "";
  for (const auto& item : items) (joined += std::exchange(before, separator)) += to_text(item);
  return joined;
}

template <class Range, class ToJson>
std::string json_array(const Range& items, const ToJson& to_json) {
  return '[' + join(items, to_json) + ']';
}

/// Each member is a plain key and the JSON text of its value.
using JsonMembers = std::vector<std::pair<std::string, std::string>>;

std::string json_object(const JsonMembers& members);

}  // namespace wick::cli
