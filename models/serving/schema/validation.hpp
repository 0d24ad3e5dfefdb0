#pragma once

#include <cstdint>

#include "models/serving/schema/subschema.hpp"

namespace wick::models::schema {

/// `Disputed` is for a value that some validators may accept and others not, as with a `format`.
enum class Verdict : std::uint8_t { Invalid, Disputed, Valid };

/// Validates a value, such as one that an `enum` lists beside other keywords.
[[nodiscard]] Verdict validate(const Json& value, const Subschema& schema, Budget& budget);
/// The same, but ignores the subschema's own $ref, allOf, anyOf and oneOf.
[[nodiscard]] Verdict validate_own_keywords(const Json& value, const Subschema& schema,
                                            Budget& budget);

}  // namespace wick::models::schema
