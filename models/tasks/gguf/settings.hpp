#pragma once

#include "models/hub/gguf/architectures.hpp"
#include "models/hub/gguf/contents.hpp"
#include "models/transformer/spec.hpp"

namespace wick::models::gguf {

/// Adds the architecture's keys, and the tensors that hold RoPE's scaling.
void add_settings(const Architecture& architecture, const Spec& spec, Contents& contents);

}  // namespace wick::models::gguf
