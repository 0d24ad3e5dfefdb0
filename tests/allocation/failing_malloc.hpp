// This program's malloc, which counts its blocks, and fails on request.
#pragma once

#include <cstdint>

namespace wick::allocation {

std::int64_t live_blocks();

/// After `count` more allocations, one fails, and with `for_good` so do all that follow.
void fail_after(std::int64_t count, bool for_good);
bool fails_for_good();
/// Ends that, and tells whether any has failed.
bool stop_failing();

}  // namespace wick::allocation
