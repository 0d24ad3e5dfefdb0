// Aligned blocks from the C library's heap. Windows cannot give them back through `free`.
#pragma once

#include <cstdint>

namespace wick::os {

/// `bytes` is a multiple of `alignment`. Returns null if the system is out of memory.
void* allocate_aligned(std::int64_t alignment, std::int64_t bytes);
void free_aligned(void* block);

}  // namespace wick::os
