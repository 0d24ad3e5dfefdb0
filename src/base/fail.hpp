#pragma once

#include <wick/error.hpp>

#include <string>

#include "base/text.hpp"

namespace wick {

/// Throws an `Error` whose message starts with the name of the running op.
[[noreturn]] void throw_error(ErrorKind kind, const std::string& message);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, Pattern<Args...> pattern,
                                                 const Args&... args) {
  throw_error(kind, text<Args...>(pattern, args...));
}

}  // namespace wick
