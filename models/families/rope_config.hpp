// Reads a config's settings for RoPE and for sliding windows, in each of their spellings.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "models/families/config.hpp"
#include "models/transformer/spec.hpp"

namespace wick::models {

/// The RoPE of a model whose layers all have the same one. Only a family that is `partial` may
/// rotate just some of each head's features.
RopeSpec read_rope(const Config& config, std::int64_t head_dim, bool partial = false);

/// Where older configs keep the RoPE of one type of layer.
struct LayerRope {
  std::string_view theta_key;
  /// Whether `rope_scaling` applies to it.
  bool scaled = true;
};

/// Gives full layers and sliding layers a RoPE each. The blocks must have their windows already.
void read_rope_by_layer_type(const Config& config, StackSpec& stack, const LayerRope& full,
                             const LayerRope& sliding);

/// Gives `window` to the layers that `layer_types` calls sliding, or without it to those whose
/// index passes `slides`.
void read_windows(const Config& config, StackSpec& stack, std::optional<std::int64_t> window,
                  const std::function<bool(std::int64_t)>& slides);

/// The most tokens that a model is made for, which RoPE scaling may raise above the config's.
std::int64_t scaled_length(const RopeSpec& rope, std::int64_t max_positions);

}  // namespace wick::models
