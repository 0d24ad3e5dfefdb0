// The classes that a config.json of transformers names.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

constexpr std::int64_t kMostClasses = 1 << 24;

/// A count of classes, which may be 0. Null gives `otherwise`.
std::int64_t checked_classes(const Json& count, std::int64_t otherwise);
/// transformers leaves out the labels when they are its defaults, of which there are `otherwise`.
std::int64_t label_count(const Json& config, std::int64_t otherwise);
/// Each class's number, after `placeholder`.
std::vector<std::string> numbered_labels(std::int64_t count, std::string_view placeholder);
/// Reads a list of labels, or an object from numbers to labels. A class that has none gets its
/// number, after `placeholder`.
std::vector<std::string> label_names(const Json& names, std::int64_t count,
                                     std::string_view placeholder);

}  // namespace wick::models
