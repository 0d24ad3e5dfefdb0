// Poisons the unused bytes of cached blocks, since AddressSanitizer sees only malloc's own bounds.
#pragma once

#include <cstddef>

// GCC defines this, and so does Clang from version 22.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace wick {

/// Lets only the first `usable` of the block's `size` bytes be accessed. `block` may be null.
inline void* fence([[maybe_unused]] void* block, [[maybe_unused]] std::size_t usable,
                   [[maybe_unused]] std::size_t size) {
#ifdef __SANITIZE_ADDRESS__
  if (block != nullptr) {
    ASAN_POISON_MEMORY_REGION(block, size);
    ASAN_UNPOISON_MEMORY_REGION(block, usable);
  }
#endif
  return block;
}

}  // namespace wick
