// The one way to construct a network, or a layer, whose weights are given to it afterwards.
#pragma once

#include <wick/nn/module.hpp>

#include "base/thread_state.hpp"

namespace wick::models {

/// Whether this thread is inside `without_weights`.
inline bool& building_without_weights() {
  static constinit thread_local bool active = false;
  return active;
}

/// Returns `build()`, whose new layers draw no random weights. The layers of `nn` still allocate
/// theirs, as under `nn::SkipInit`. The parameters from a `LayerFactory` have only shapes, so
/// nothing is allocated for the sizes that a config claims, and they must be loaded with `assign`.
template <class Build>
auto without_weights(const Build& build) {
  const nn::SkipInit skip_init;
  const Override shapes_only(building_without_weights(), true);
  return build();
}

}  // namespace wick::models
