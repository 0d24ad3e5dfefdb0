#pragma once

#include <cstdint>

#include "models/tokenizer/piece.hpp"

namespace wick::models {

enum class NormalForm : std::uint8_t { NFC, NFD, NFKC, NFKD };

/// Normalizes as Unicode 9.0 does: a newer character stays as it is, and nothing is reordered or
/// composed across it.
RewrittenText to_normal_form(Piece piece, NormalForm form);

}  // namespace wick::models
