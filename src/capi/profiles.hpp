#pragma once

#include <wick/profiler.hpp>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(Profile, "profile");

}  // namespace wick::capi
