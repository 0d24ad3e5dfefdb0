#pragma once

#include <wick/nn/module.hpp>

namespace wick::nn {

/// The name of a module's class, without namespaces and template arguments.
std::string kind_of(const Module& module);

}  // namespace wick::nn
