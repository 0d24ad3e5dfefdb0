#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

#include <optional>
#include <vector>

namespace wick {

/// Reserves the next `blocks` Philox counters of a generator, or of the default one, and returns
/// the seed and the first of them.
GeneratorState claim_blocks(const std::optional<Generator>& generator, std::uint64_t blocks);

/// Where a kernel's draws start in the Philox stream. In a captured graph, `start` is an operand
/// that each replay sets, and the offset is relative to it.
struct Claim {
  GeneratorState state;
  Tensor start = {};
};

Claim claim_blocks_on(Device device, const std::optional<Generator>& generator,
                      std::uint64_t blocks);

/// Lets activation checkpointing repeat its random draws. While it lives, this thread's claims for
/// kernels are appended to `claims`. If it `repeats`, they are read from that list instead, in
/// order, and no generator advances.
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
