#pragma once

#include <optional>
#include <string>

#include "models/hub/stored_weights.hpp"
#include "models/transformer/spec.hpp"

namespace wick::models {

/// The roles of a transformer's matrices, whose names may start with `prefix`. With a `format`,
/// each gets the one that llama.cpp's quantizer would choose, where Q4_K and Q5_K stand for its
/// mixes Q4_K_M and Q5_K_M. The pooler and the small heads stay floats, so that they can be
/// trained.
MatrixRoles matrix_roles(const Spec& spec, const std::string& prefix,
                         std::optional<BlockFormat> format);

}  // namespace wick::models
