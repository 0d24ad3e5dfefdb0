#include "cpu/pack_cache.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "cpu/fork_safe_mutex.hpp"

namespace wick::cpu {
namespace {

// A storage may hold many weights, but a loop over ever new slices of one must not pile up.
constexpr std::size_t kMostViewsOfOneStorage = 512;

struct Entry {
  const std::byte* data;
  Shape layout;
  Pack pack;
};

struct StorageEntries {
  std::uint64_t writes = 0;
  int64_t last_use = 0;
  std::vector<Entry> entries;
};

// Dropping a pack takes the allocator's mutex, so dropped entries wait here until ours is free.
using Dropped = std::vector<std::vector<Entry>>;

struct PackCache {
  std::mutex& mutex = fork_safe_mutex<PackCache>();
  std::unordered_map<const kernel::WriteLog*, StorageEntries> storages;
  std::atomic<int64_t> bytes = 0;
  int64_t clock = 0;

  void drop(StorageEntries& storage, Dropped& dropped) {
    for (const Entry& entry : storage.entries) bytes -= entry.pack ? entry.pack->bytes() : 0;
    dropped.push_back(std::exchange(storage.entries, {}));
  }

  /// The entry for a view, and whether it was there already.
  std::pair<Entry*, bool> find(const kernel::View& weight, const Shape& layout, Dropped& dropped) {
    StorageEntries& storage = storages[weight.log];
    weight.log->watched = true;
    storage.last_use = ++clock;
    const std::uint64_t writes = weight.log->writes;
    if (std::exchange(storage.writes, writes) != writes) drop(storage, dropped);
    for (Entry& entry : storage.entries) {
      if (entry.data == weight.data && entry.layout == layout) return {&entry, true};
    }
    if (storage.entries.size() == kMostViewsOfOneStorage) drop(storage, dropped);
    storage.entries.push_back({weight.data, layout, nullptr});
    return {&storage.entries.back(), false};
  }
};

PackCache& cache() {
  static auto* const instance = new PackCache;
  return *instance;
}

}  // namespace

Pack kept_pack(const kernel::View& weight, const Shape& recipe, int64_t bytes,
               const std::function<void(std::byte*)>& fill) {
  if (weight.log == nullptr) return nullptr;
  Shape layout = recipe;
  for (const int64_t size : weight.sizes) layout.push_back(size);
  for (const int64_t stride : weight.strides) layout.push_back(stride);

  const int64_t limit = cache_limit();
  Dropped dropped;
  {
    const std::scoped_lock lock(cache().mutex);
    const auto [entry, seen] = cache().find(weight, layout, dropped);
    if (!seen || entry->pack) return entry->pack;
  }
  // Evicting to make room would be worse: a model's layers come round in a cycle, so each pack
  // would be gone just before its turn.
  if (cache().bytes + bytes > limit) return nullptr;

  auto pack = std::make_shared<const Buffer<std::byte>>(bytes);
  fill(pack->data());
  const std::scoped_lock lock(cache().mutex);
  Entry* entry = cache().find(weight, layout, dropped).first;
  if (!entry->pack && cache().bytes + bytes <= limit) {
    entry->pack = pack;
    cache().bytes += bytes;
  }
  return pack;
}

void forget_packs(const kernel::WriteLog& log) {
  Dropped dropped;
  const std::scoped_lock lock(cache().mutex);
  auto node = cache().storages.extract(&log);
  if (node) cache().drop(node.mapped(), dropped);
}

void trim_packs(int64_t bytes) {
  Dropped dropped;
  const std::scoped_lock lock(cache().mutex);
  auto& storages = cache().storages;
  while (cache().bytes > bytes) {
    const auto stalest =
        std::ranges::min_element(storages, {}, [](const auto& s) { return s.second.last_use; });
    cache().drop(stalest->second, dropped);
    storages.erase(stalest);
  }
}

int64_t packed_bytes() { return cache().bytes; }

}  // namespace wick::cpu
