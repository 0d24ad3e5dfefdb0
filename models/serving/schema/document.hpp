#pragma once

#include <deque>
#include <string_view>

#include "models/serving/schema/subschema.hpp"

namespace wick::models::schema {

/// Returns the subschemas that the root reaches, with the root first. No chain of `all_of`,
/// `any_of` and `one_of` in them is a loop, or is long.
[[nodiscard]] std::deque<Subschema> read_document(std::string_view json, Budget& budget);

}  // namespace wick::models::schema
