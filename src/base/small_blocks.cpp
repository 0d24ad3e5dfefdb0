#include "base/small_blocks.hpp"

#include <wick/api.hpp>

#include <array>
#include <cstdlib>
#include <utility>

#include "base/sanitizer.hpp"

namespace wick {
namespace {

constexpr std::size_t kStep = 16;
#ifdef __SANITIZE_ADDRESS__
constexpr int kMostKept = 0;  // so that a use after free is seen
#else
constexpr int kMostKept = 256;
#endif

struct FreeBlock {
  FreeBlock* next;
};

struct FreeList {
  FreeBlock* first = nullptr;
  /// How many more blocks the list may take. It is 0 until the thread has a `Keeper` to empty the
  /// list at its exit, and again after that has run.
  int room = 0;
};

struct Cache {
  std::array<FreeList, kLargestSmallBlock / kStep> lists;
  bool started = false;
};

constinit thread_local Cache cache;

class Keeper : detail::Pinned {
 public:
  Keeper() {
    for (FreeList& list : cache.lists) list.room = kMostKept;
  }
  ~Keeper() {
    for (FreeList& list : cache.lists) {
      while (list.first != nullptr) std::free(std::exchange(list.first, list.first->next));
      list.room = 0;
    }
  }
};

std::size_t class_of(std::size_t bytes) { return bytes == 0 ? 0 : (bytes - 1) / kStep; }

}  // namespace

void* allocate_small(std::size_t bytes) noexcept {
  FreeList& list = cache.lists[class_of(bytes)];
  if (list.first != nullptr) {
    ++list.room;
    return std::exchange(list.first, list.first->next);
  }
  if (!std::exchange(cache.started, true)) static thread_local const Keeper keeper;
  const std::size_t size = (class_of(bytes) + 1) * kStep;
  return fence(std::malloc(size), bytes, size);
}

void release_small(void* block, std::size_t bytes) noexcept {
  FreeList& list = cache.lists[class_of(bytes)];
  if (list.room == 0) {
    std::free(block);
    return;
  }
  --list.room;
  list.first = new (block) FreeBlock{list.first};
}

}  // namespace wick
