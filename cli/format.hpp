// Formats the program's messages with {fmt}, whose slow header only format.cpp includes.
#pragma once

#include <fmt/core.h>
#include <wick/error.hpp>

#include <string>

namespace wick::cli {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// Does what `fmt::format` does.
template <class... Args>
std::string text(fmt::format_string<const Args&...> pattern, const Args&... args) {
#if FMT_VERSION >= 100000
  return format_arguments(pattern.get(), fmt::make_format_args(args...));
#else
  return format_arguments(pattern, fmt::make_format_args(args...));
#endif
}

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<const Args&...> pattern,
                       const Args&... args) {
  throw Error(kind, text<Args...>(pattern, args...));
}

}  // namespace wick::cli
