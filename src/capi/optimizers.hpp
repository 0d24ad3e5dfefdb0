#pragma once

#include <wick/optim.hpp>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(optim::Optimizer, "optimizer");

}  // namespace wick::capi
