// Best-fit allocation of page runs, with coalescing of free neighbours.
#include "cpu/page_heap.hpp"

#include <algorithm>

namespace wick::cpu {
namespace {

// The size of each mapping. It can be large because untouched pages cost only address space.
constexpr int64_t kMapping = 256 << 20;

}  // namespace

std::byte* PageHeap::take(int64_t size) {
  const auto best = by_size_.lower_bound({size, nullptr});
  if (best == by_size_.end()) return take_fresh(size);
  const auto [length, start] = *best;
  reshape(runs_.find(start), start + size, length - size);
  return start;
}

std::byte* PageHeap::take_fresh(int64_t size) {
  // A free run that ends where the fresh pages start grows into them.
  const auto beyond = runs_.lower_bound(fresh_.data());
  const auto last = beyond == runs_.begin() ? runs_.end() : std::prev(beyond);
  const bool adjoins = last != runs_.end() && last->first + last->second == fresh_.data();
  int64_t reused = adjoins ? last->second : 0;
  if (size - reused > std::ssize(fresh_)) {
    if (!fresh_.empty()) os::unmap_pages(fresh_.data(), std::ssize(fresh_));
    fresh_ = {};
    reused = 0;
    for (const int64_t bytes : {std::max(size, kMapping), size}) {
      void* pages = fresh_.empty() ? os::map_pages(bytes) : nullptr;
      if (pages != nullptr)
        fresh_ = {static_cast<std::byte*>(pages), static_cast<std::size_t>(bytes)};
    }
    if (fresh_.empty()) return nullptr;
  }
  std::byte* start = fresh_.data() - reused;
  if (reused > 0) reshape(last, start, 0);
  fresh_ = fresh_.subspan(size - reused);
  return start;
}

void PageHeap::put(std::byte* run, int64_t size) noexcept {
  const auto after = runs_.lower_bound(run);
  const auto before = after == runs_.begin() ? runs_.end() : std::prev(after);
  const bool joins_after = after != runs_.end() && after->first == run + size;
  if (before != runs_.end() && before->first + before->second == run) {
    const int64_t length = before->second + size + (joins_after ? after->second : 0);
    if (joins_after) reshape(after, run, 0);
    reshape(before, before->first, length);
  } else if (joins_after) {
    reshape(after, run, size + after->second);
  } else {
    try {
      by_size_.emplace(size, run);
      runs_.emplace_hint(after, run, size);
      cached_bytes_ += size;
    } catch (const std::bad_alloc&) {
      by_size_.erase({size, run});
      os::unmap_pages(run, size);
    }
  }
}

void PageHeap::trim(int64_t bytes) noexcept {
  // The smallest runs are the least likely to be of use.
  while (cached_bytes_ > bytes) {
    const auto [length, start] = *by_size_.begin();
    const int64_t cut = std::min(length, round_up(cached_bytes_ - bytes, page));
    os::unmap_pages(start + length - cut, cut);
    reshape(runs_.find(start), start, length - cut);
  }
}

void PageHeap::reshape(Runs::iterator run, std::byte* start, int64_t size) noexcept {
  cached_bytes_ += size - run->second;
  auto sized = by_size_.extract({run->second, run->first});
  auto placed = runs_.extract(run);
  if (size == 0) return;
  sized.value() = {size, start};
  placed.key() = start;
  placed.mapped() = size;
  by_size_.insert(std::move(sized));
  runs_.insert(std::move(placed));
}

}  // namespace wick::cpu
