#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wick::models {

enum class NormalForm : std::uint8_t { NFC, NFD, NFKC, NFKD };

/// Normalizes as Unicode 9.0 does: a newer character stays as it is, and nothing is reordered or
/// composed across it.
std::string to_normal_form(std::string_view text, NormalForm form);

}  // namespace wick::models
