#pragma once

#include <wick/state_dict.hpp>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(StateDict, "state");

inline wick_state new_state(StateDict state) {
  return new_handle(std::make_shared<StateDict>(std::move(state)));
}

}  // namespace wick::capi
