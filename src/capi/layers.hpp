#pragma once

#include <wick/nn/module.hpp>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(nn::Module, "module");

/// A built-in layer by its name, from its constructor's arguments.
std::shared_ptr<nn::Layer> make_layer(std::string_view kind, wick_values arguments);

std::shared_ptr<nn::Layer> layer_at(wick_module handle);

}  // namespace wick::capi
