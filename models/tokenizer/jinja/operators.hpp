// Python's operators. Integers have 64 bits, and an overflow is an error.
#pragma once

#include <cstdint>

#include "models/tokenizer/jinja/syntax.hpp"
#include "models/tokenizer/jinja/value.hpp"

namespace wick::models::jinja {

bool are_equal(const Value& left, const Value& right);
bool is_less(const Value& left, const Value& right);
bool contains(const Value& container, const Value& item);

/// Any operator but `And` and `Or`, which may leave their right operand unevaluated.
Value apply_operator(Operator op, const Value& left, const Value& right);
Value negate(const Value& number);

}  // namespace wick::models::jinja
