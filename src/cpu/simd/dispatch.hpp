// The instruction sets that the files of this folder are compiled for. Only Highway's headers are
// used: its own dispatch is in a shared library that takes 5 ms to load.
#pragma once

#include "cpu/simd/routines.hpp"

#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))
#ifndef HWY_COMPILE_ALL_ATTAINABLE
#define HWY_COMPILE_ALL_ATTAINABLE
#endif
#elif !defined(HWY_COMPILE_ONLY_STATIC)
// The micro-kernel keeps vectors in arrays, which SVE's sizeless types do not allow.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#define HWY_COMPILE_ONLY_STATIC
#endif

/// The version of a function for the instruction set that `target()` has chosen.
#if defined(__x86_64__)
#define WICK_FOR_TARGET(function)               \
  (target().name == "avx512" ? N_AVX3::function \
   : target().name == "avx2" ? N_AVX2::function \
                             : HWY_STATIC_DISPATCH(function))
#else
#define WICK_FOR_TARGET(function) HWY_STATIC_DISPATCH(function)
#endif

/// Whether the instruction set that is being compiled has vectors, and with them FMA and float16.
#define WICK_HAS_VECTORS \
  (HWY_ARCH_X86 ? HWY_TARGET <= HWY_AVX2 : HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128)
