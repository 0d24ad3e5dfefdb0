#pragma once

#include <wick/data.hpp>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(data::Dataset, "data set");

}  // namespace wick::capi
