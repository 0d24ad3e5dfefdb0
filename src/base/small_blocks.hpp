// Bounded thread-local free lists of small blocks. glibc's tcache keeps only seven blocks of a
// size, but a scope or a graph frees hundreds at once.
#pragma once

#include <cstddef>
#include <new>

namespace wick {

constexpr std::size_t kLargestSmallBlock = 256;

/// Returns null if there is no memory. A block may be released on another thread.
void* allocate_small(std::size_t bytes) noexcept;
void release_small(void* block, std::size_t bytes) noexcept;

/// The base of a class whose objects come from that cache.
template <class Derived>
class SmallObject {
 public:
  static void* operator new(std::size_t bytes) {
    static_assert(sizeof(Derived) <= kLargestSmallBlock);
    void* block = allocate_small(bytes);
    if (block == nullptr) throw std::bad_alloc();
    return block;
  }
  static void operator delete(void* block) { release_small(block, sizeof(Derived)); }

 private:
  friend Derived;
  SmallObject() = default;
};

}  // namespace wick
