#pragma once

#include <wick/nn/module.hpp>

#include <memory>

namespace wick::capi {

/// Notes that a layer is about to become a part of another.
void share_layer(const std::shared_ptr<nn::Module>& layer);

/// The owner of a layer that was given to `share_layer`. Any other part of a module has no owner
/// but that module.
std::weak_ptr<void> owner_of_layer(const nn::Module& layer);

}  // namespace wick::capi
