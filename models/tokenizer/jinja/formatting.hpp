// Python's two kinds of format string. A field may have zeros, a width and a precision, and one of
// the types s, r, d and f.
#pragma once

#include "models/tokenizer/jinja/value.hpp"

namespace wick::models::jinja {

/// `pattern % values`
Text format_with_percent(const Text& pattern, const Value& values);
/// `pattern.format(*positional, **keywords)`
Text format_with_braces(const Text& pattern, const Values& positional, const Dict& keywords);

}  // namespace wick::models::jinja
