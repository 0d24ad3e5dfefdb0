#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

#include <optional>

namespace wick {

/// Claims the next `blocks` of a generator, or of the default one, and returns where they start.
GeneratorState claim_blocks(const std::optional<Generator>& generator, std::uint64_t blocks);

/// Where a kernel's draws start. In a graph, `start` is an operand that each replay sets, and the
/// offset counts from there.
struct Claim {
  GeneratorState state;
  Tensor start = {};
};

Claim claim_blocks_on(Device device, const std::optional<Generator>& generator,
                      std::uint64_t blocks);

}  // namespace wick
