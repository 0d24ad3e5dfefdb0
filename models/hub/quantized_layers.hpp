#pragma once

#include <wick/nn/module.hpp>

namespace wick::models {

/// Loads `state` with `assign` into a module from `without_weights`. Each layer whose weight the
/// state has in blocks, or in int8, first becomes a quantized layer. Ties stay.
void assign_weights(nn::Module& module, const StateDict& state);

}  // namespace wick::models
