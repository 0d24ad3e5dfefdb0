#pragma once

#include <wick/version.h>

/// Exports a definition for the models library. cmake/exports.map.in must name it as private.
#define WICK_FOR_MODELS WICK_API
