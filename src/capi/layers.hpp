#pragma once

#include <wick/nn/module.hpp>

#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(nn::Module, "module");

/// Constructs a built-in module from its class name and its constructor's arguments.
std::shared_ptr<nn::Module> make_module(const char* kind, wick_values arguments);

/// Runs a built-in module on the arguments of its `forward`.
std::vector<Tensor> call_module(const nn::Module& module, wick_values arguments);

std::shared_ptr<nn::Layer> layer_at(wick_module handle);

}  // namespace wick::capi
