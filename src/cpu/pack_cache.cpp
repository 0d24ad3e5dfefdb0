// The cache of prepacked weights, keyed by storage. A storage's write count invalidates its packs.
#include "cpu/pack_cache.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "cpu/fork_safe_mutex.hpp"

namespace wick::cpu {
namespace {

// One storage may hold many weights. This limit stops a loop over ever new slices of a storage from
// growing the cache without end.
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

int64_t bytes_of(const StorageEntries& storage) {
  int64_t bytes = 0;
  for (const Entry& entry : storage.entries) bytes += entry.pack ? entry.pack->bytes() : 0;
  return bytes;
}

// Dropping a pack takes the allocator's mutex, so dropped entries wait here until ours is free.
using Dropped = std::vector<std::vector<Entry>>;

struct PackCache {
  using Storages = std::unordered_map<const kernel::WriteLog*, StorageEntries>;

  std::mutex& mutex = fork_safe_mutex<PackCache>();
  Storages storages;
  std::atomic<int64_t> bytes = 0;
  int64_t clock = 0;

  void drop(StorageEntries& storage, Dropped& dropped) {
    std::vector<Entry>& waiting = dropped.emplace_back();
    bytes -= bytes_of(storage);
    waiting.swap(storage.entries);
  }

  /// Finds or adds the entry for a view, and returns whether it was already there.
  std::pair<Entry*, bool> find(const kernel::View& weight, const Shape& layout, Dropped& dropped) {
    StorageEntries& storage = storages[weight.log];
    weight.log->watched = true;
    storage.last_use = ++clock;
    const std::uint64_t writes = weight.log->writes;
    if (storage.writes != writes) drop(storage, dropped);
    storage.writes = writes;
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

Pack cached_pack(const kernel::View& weight, const Shape& layout_tag, int64_t bytes,
                 const std::function<void(std::byte*)>& fill) {
  if (weight.log == nullptr) return nullptr;
  Shape layout = layout_tag;
  for (const int64_t size : weight.sizes) layout.push_back(size);
  for (const int64_t stride : weight.strides) layout.push_back(stride);

  const int64_t limit = cache_limit();
  const std::uint64_t writes = weight.log->writes;
  Dropped dropped;
  {
    const std::scoped_lock lock(cache().mutex);
    const auto [entry, seen] = cache().find(weight, layout, dropped);
    if (!seen || entry->pack) return entry->pack;
  }
  // A full cache evicts nothing. A model runs its layers in a cycle, so LRU eviction would drop
  // each pack just before it was needed again.
  if (cache().bytes + bytes > limit) return nullptr;

  auto pack = std::make_shared<const Buffer<std::byte>>(bytes);
  fill(pack->data());
  const std::scoped_lock lock(cache().mutex);
  Entry* entry = cache().find(weight, layout, dropped).first;
  // If the weight was written during packing, the pack may hold old values, so it is not cached.
  if (weight.log->writes == writes && !entry->pack && cache().bytes + bytes <= limit) {
    entry->pack = pack;
    cache().bytes += bytes;
  }
  return pack;
}

// These two run when a storage is freed or when memory is short, so they must not allocate.

void forget_packs(const kernel::WriteLog& log) {
  PackCache::Storages::node_type dropped;
  const std::scoped_lock lock(cache().mutex);
  dropped = cache().storages.extract(&log);
  if (dropped) cache().bytes -= bytes_of(dropped.mapped());
}

void trim_packs(int64_t bytes) {
  for (auto& storages = cache().storages;;) {
    PackCache::Storages::node_type dropped;
    const std::scoped_lock lock(cache().mutex);
    if (cache().bytes <= bytes) return;
    dropped = storages.extract(
        std::ranges::min_element(storages, {}, [](const auto& s) { return s.second.last_use; }));
    cache().bytes -= bytes_of(dropped.mapped());
  }
}

int64_t packed_bytes() { return cache().bytes; }

}  // namespace wick::cpu
