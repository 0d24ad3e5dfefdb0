#pragma once

#include <cstdint>
#include <string>

#include "models/tokenizer/json_fields.hpp"

namespace wick::models {

/// SentencePiece's visible space, as its pre-tokenizer and its decoder both describe it.
struct Metaspace {
  enum class Prepend : std::uint8_t { Always, First, Never };

  explicit Metaspace(const Json& step)
      : replacement(read_character(step["replacement"])),
        prepend(read_choice<Prepend>(
            step["prepend_scheme"],
            {{"always", Prepend::Always}, {"first", Prepend::First}, {"never", Prepend::Never}},
            "always")) {
    // The older spelling.
    if (!step["add_prefix_space"].boolean(true)) prepend = Prepend::Never;
  }

  std::string replacement;
  Prepend prepend;
};

}  // namespace wick::models
