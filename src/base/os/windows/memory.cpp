// Pages and aligned blocks on Windows.
#include <malloc.h>
#include <windows.h>

#include <algorithm>
#include <cstdint>
#include <mutex>

#include "base/os/aligned_blocks.hpp"
#include "base/os/process.hpp"

namespace wick::os {
namespace {

/// A run of pages that are all in one state, and belong to one allocation.
MEMORY_BASIC_INFORMATION region_at(const void* address) {
  MEMORY_BASIC_INFORMATION region{};
  VirtualQuery(address, &region, sizeof region);
  return region;
}

void release_if_unused(void* allocation) {
  const MEMORY_BASIC_INFORMATION first = region_at(allocation);
  const void* next = static_cast<char*>(allocation) + first.RegionSize;
  if (first.State == MEM_RESERVE && region_at(next).AllocationBase != allocation)
    VirtualFree(allocation, 0, MEM_RELEASE);
}

}  // namespace

std::int64_t page_size() {
  SYSTEM_INFO system{};
  GetSystemInfo(&system);
  return system.dwPageSize;
}

// Huge pages need a privilege that programs rarely have.
void* map_pages(std::int64_t bytes) {
  return VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

// The range may be a part of an allocation, or span several, but Windows releases only whole ones.
// So the pages are decommitted, and an allocation is released when none of its pages remain.
void unmap_pages(void* pages, std::int64_t bytes) {
  if (region_at(pages).Type == MEM_MAPPED) {
    UnmapViewOfFile(pages);
    return;
  }
  // Otherwise two threads could both find an allocation unused, and release it twice.
  static constinit std::mutex mutex;
  const std::scoped_lock lock(mutex);
  char* const end = static_cast<char*>(pages) + bytes;
  for (char* at = static_cast<char*>(pages); at < end;) {
    const MEMORY_BASIC_INFORMATION region = region_at(at);
    const std::size_t length = std::min<std::size_t>(region.RegionSize, end - at);
    if (length == 0) return;
    VirtualFree(at, length, MEM_DECOMMIT);
    release_if_unused(region.AllocationBase);
    at += length;
  }
}

void* allocate_aligned(std::int64_t alignment, std::int64_t bytes) {
  return _aligned_malloc(bytes, alignment);
}

void free_aligned(void* block) { _aligned_free(block); }

}  // namespace wick::os
