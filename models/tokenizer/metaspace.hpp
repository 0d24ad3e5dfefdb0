#pragma once

#include <cstdint>
#include <string>

#include "models/tokenizer/json_fields.hpp"

namespace wick::models {

/// The settings of SentencePiece's visible space, "▁", which the pre-tokenizer and the decoder
/// share.
struct Metaspace {
  enum class Prepend : std::uint8_t { Always, First, Never };

  explicit Metaspace(const Json& step)
      : replacement(read_character(step["replacement"])),
        prepend(read_choice<Prepend>(
            step["prepend_scheme"],
            {{"always", Prepend::Always}, {"first", Prepend::First}, {"never", Prepend::Never}},
            "always")) {
    // Older files have this key in place of `prepend_scheme`.
    if (!step["add_prefix_space"].boolean(true)) prepend = Prepend::Never;
  }

  std::string replacement;
  Prepend prepend;
};

}  // namespace wick::models
