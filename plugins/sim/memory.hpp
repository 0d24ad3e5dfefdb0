// The simulated devices' memory. It is page-protected, so the host faults if it touches it outside
// a kernel, and each buffer has guard bytes that catch overruns. The caller holds the machine's
// lock.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace wick::sim {

using std::int64_t;

class Memory {
 public:
  /// Returns null if more than `most` bytes would then be allocated.
  void* allocate(int64_t bytes, int64_t most);
  void release(void* memory);
  [[nodiscard]] int64_t held() const { return held_; }
  [[nodiscard]] bool contains(const void* address) const;

  void set_accessible(bool accessible) const;

  // These three need the memory to be accessible.
  //
  // `prepare` fills a buffer with NaN, and puts guard bytes around its first `bytes`.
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
  int64_t high_water_ = 0;
  int64_t held_ = 0;
  Buffers buffers_;
  /// Released buffers, by capacity.
  std::multimap<int64_t, std::byte*> spare_;
  std::byte* latest_ = nullptr;
};

}  // namespace wick::sim
