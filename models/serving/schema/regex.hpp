#pragma once

#include <string_view>

#include "models/serving/schema/char_dfa.hpp"

namespace wick::models::schema {

/// The automaton of the texts that contain a match, since a schema's patterns are not anchored.
/// `place` is what errors call the pattern.
[[nodiscard]] CharDfa compile_regex(std::string_view pattern, std::string_view place,
                                    Budget& budget);

}  // namespace wick::models::schema
