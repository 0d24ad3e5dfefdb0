#pragma once

#include <wick/stream.hpp>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(Stream, "stream");

}  // namespace wick::capi
