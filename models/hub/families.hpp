#pragma once

#include <initializer_list>
#include <string_view>

#include "models/hub/json.hpp"

namespace wick::models {

/// timm's configs name an architecture, where those of transformers have a `model_type`.
inline bool is_timm(const Json& config) { return config.contains("architecture"); }

/// Refuses a config.json whose `model_type` is none of `types`, which are JSON texts. If Wick has
/// that family for another task, the error says what takes it.
void check_family(const Json& config, std::initializer_list<std::string_view> types);

}  // namespace wick::models
