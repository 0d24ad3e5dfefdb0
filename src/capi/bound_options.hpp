// Options structs that a C caller fills by name, for what is not an op.
#pragma once

#include "capi/arguments.hpp"

/// Defines `bind_options(values, options, leading...)`, which binds some leading parameters, and
/// then these members of a `Type`.
#define WICK_BIND_OPTIONS(Type, ...)                                                \
  template <class... Leading>                                                       \
  void bind_options(wick_values values, Type& options, const Leading&... leading) { \
    bind_arguments(values, leading..., __VA_ARGS__);                                \
  }                                                                                 \
  static_assert(true)
