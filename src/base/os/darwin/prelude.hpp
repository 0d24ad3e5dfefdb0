// On macOS, the compiler includes this at the head of every file.
#pragma once

// This makes math.h declare lgamma_r.
#define _REENTRANT

// zig's Mach-O linker ignores a list of exports, so all but the binding must be compiled as hidden.
#include <wick/version.h>
#undef WICK_API
#define WICK_API
#define wick_binding_core __attribute__((visibility("default"))) wick_binding_core
#define wick_binding_models __attribute__((visibility("default"))) wick_binding_models
