#pragma once

#include <wick/generator.hpp>

#include <optional>

namespace wick {

/// Claims the next `blocks` of a generator, or of the default one, and returns where they start.
GeneratorState claim_blocks(const std::optional<Generator>& generator, std::uint64_t blocks);

}  // namespace wick
