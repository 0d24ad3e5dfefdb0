// What the quantized micro-kernel's files include before they switch to their instruction set, so
// that no inline function of these headers is compiled for it. They use the compiler's vector types
// and intrinsics, because Highway 1.0.3 has no int8 dot product.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/fail.hpp"
#include "base/sizes.hpp"
#include "cpu/quantized/routines.hpp"
#include "kernel/block_types.hpp"

#define WICK_LANES inline __attribute__((always_inline))

// A loop over an array of vectors must be unrolled, or the array lives in memory.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name cannot have parentheses.
#define WICK_EACH(i, count) _Pragma("GCC unroll 8") for (int i = 0; i < (count); ++i)

#define WICK_PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#define WICK_BEGIN_TARGET(features) \
  WICK_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define WICK_END_TARGET WICK_PRAGMA(clang attribute pop)
#else
#define WICK_BEGIN_TARGET(features) WICK_PRAGMA(GCC push_options) WICK_PRAGMA(GCC target(features))
#define WICK_END_TARGET WICK_PRAGMA(GCC pop_options)
#endif
