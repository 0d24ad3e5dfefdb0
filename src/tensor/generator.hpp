#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

#include <optional>
#include <vector>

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

/// While it lives, what this thread claims for kernels is added to `claims`. If it `repeats`, the
/// claims come from that list instead, in order, and no generator moves.
class ClaimLog : detail::Pinned {
 public:
  [[nodiscard]] ClaimLog(std::vector<Claim>& claims, bool repeats);
  ~ClaimLog();

  Claim claim(Device device, const std::optional<Generator>& generator, std::uint64_t blocks);

 private:
  std::vector<Claim>& claims_;
  bool repeats_;
  std::size_t repeated_ = 0;
  ClaimLog* enclosing_;
};

}  // namespace wick
