// The simulated devices' memory. The host faults if it touches it, and each buffer has guard bytes.
// The caller holds the machine's lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace wick::sim {

using std::int64_t;

class Memory {
 public:
  /// Null if it would then hold more than `most`.
  void* allocate(int64_t bytes, int64_t most);
  void release(void* memory);
  [[nodiscard]] int64_t held() const { return held_; }
  [[nodiscard]] bool contains(const void* address) const;

  void set_accessible(bool accessible) const;

  // These need access.
  /// Fills a buffer with NaN, and puts its guards around its first `bytes`.
  void prepare(void* memory, int64_t bytes);
  [[nodiscard]] bool has_intact_guards(const void* address) const;
  void overrun_latest();

 private:
  struct Buffer {
    int64_t capacity;
    /// Negative until it has been prepared.
    int64_t used = -1;
  };
  using Buffers = std::map<std::byte*, Buffer, std::less<>>;

  [[nodiscard]] Buffers::const_iterator find(const void* address) const;

  std::byte* arena_ = nullptr;
  /// How much of the arena has ever been used.
  int64_t reach_ = 0;
  int64_t held_ = 0;
  Buffers buffers_;
  /// Released buffers, by capacity.
  std::multimap<int64_t, std::byte*> spare_;
  std::byte* latest_ = nullptr;
};

}  // namespace wick::sim
