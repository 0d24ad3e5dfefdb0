#pragma once

#include <wick/data.hpp>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(data::Dataset, "data set");
WICK_HANDLE_KIND(data::DataLoader, "loader");

}  // namespace wick::capi
