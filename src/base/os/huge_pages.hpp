#pragma once

#include <cstddef>
#include <span>

namespace wick::os {

/// For fresh memory at the start of a larger block. Writing its last bytes then commits only their
/// own pages, where it could have committed a huge one.
void end_in_small_pages(std::span<std::byte> memory);

}  // namespace wick::os
