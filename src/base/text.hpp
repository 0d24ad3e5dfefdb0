// Formatting through {fmt}, whose heavy header only text.cpp includes.
#pragma once

#include <fmt/core.h>
#include <wick/device.hpp>
#include <wick/dtype.hpp>
#include <wick/scalar.hpp>
#include <wick/shape.hpp>

#include <concepts>
#include <string>
#include <type_traits>

namespace wick {

template <class T>
concept Named = std::same_as<T, DType> || std::same_as<T, Device> || std::same_as<T, Scalar> ||
                std::derived_from<T, Shape>;

template <class T>
using Printed = std::conditional_t<Named<T>, std::string, const T&>;

template <class T>
Printed<T> printed(const T& value) {
  if constexpr (Named<T>) {
    return std::string(to_string(value));
  } else {
    return value;  // NOLINT(bugprone-return-const-ref-from-parameter): used within one expression
  }
}

template <class... Args>
using Pattern = fmt::format_string<Printed<Args>...>;

std::string format_erased(fmt::string_view pattern, fmt::format_args args);

/// `fmt::format`, which also takes shapes, dtypes, devices and scalars.
template <class... Args>
std::string text(Pattern<Args...> pattern, const Args&... args) {
  return [&](const auto&... values) {
#if FMT_VERSION >= 100000
    return format_erased(pattern.get(), fmt::make_format_args(values...));
#else
    return format_erased(pattern, fmt::make_format_args(values...));
#endif
  }(printed(args)...);
}

}  // namespace wick
