#include "allocation/failing_malloc.hpp"

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace wick::allocation {
namespace {

std::atomic<std::int64_t> live = 0;
std::atomic<std::int64_t> left = INT64_MAX;
std::atomic<bool> stays_failed = false;

bool must_fail() {
  const std::int64_t count = left--;
  if (count > 0 || (count < 0 && !stays_failed)) return false;
  errno = ENOMEM;
  return true;
}

void* counted(void* block) {
  live += block != nullptr ? 1 : 0;
  return block;
}

}  // namespace

std::int64_t live_blocks() { return live; }

void fail_after(std::int64_t count, bool for_good) {
  stays_failed = for_good;
  left = count;
}

bool fails_for_good() { return stays_failed; }

bool stop_failing() { return left.exchange(INT64_MAX) < 0; }

}  // namespace wick::allocation

using namespace wick::allocation;

// NOLINTBEGIN(bugprone-reserved-identifier): these are glibc's names for its own allocator.
extern "C" {
void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);
void __libc_free(void* block);
}
// NOLINTEND(bugprone-reserved-identifier)

#pragma GCC visibility push(default)
extern "C" {

void* malloc(std::size_t size) { return must_fail() ? nullptr : counted(__libc_malloc(size)); }

void* calloc(std::size_t nmemb, std::size_t size) {
  return must_fail() ? nullptr : counted(__libc_calloc(nmemb, size));
}

void* aligned_alloc(std::size_t alignment, std::size_t size) {
  return must_fail() ? nullptr : counted(__libc_memalign(alignment, size));
}

void* realloc(void* ptr, std::size_t size) {
  if (ptr == nullptr) return malloc(size);
  return must_fail() ? nullptr : __libc_realloc(ptr, size);
}

void free(void* ptr) {
  live -= ptr != nullptr ? 1 : 0;
  __libc_free(ptr);
}
}
#pragma GCC visibility pop
