#include "base/os/process.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <memory>
#include <new>

#include "base/for_models.hpp"
#include "base/os/aligned_blocks.hpp"
#include "base/os/home_folder.hpp"
#include "base/os/posix/extensions.hpp"
#include "base/sizes.hpp"

namespace wick::os {
namespace {

constexpr int64_t kHugePage = 2 << 20;

/// This is glibc's usual size. musl's default is 128 KB, and that of macOS is 512 KB.
constexpr std::size_t kLeastStackBytes = 8 << 20;

using ThreadBody = std::function<void()>;

void* run_thread(void* argument) {
  const std::unique_ptr<ThreadBody> body(static_cast<ThreadBody*>(argument));
  (*body)();
  return nullptr;
}

bool create_detached(ThreadBody* body) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  std::size_t stack_bytes = 0;
  pthread_attr_getstacksize(&attributes, &stack_bytes);
  pthread_attr_setstacksize(&attributes, std::max(stack_bytes, kLeastStackBytes));
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread{};
  const bool created = pthread_create(&thread, &attributes, run_thread, body) == 0;
  pthread_attr_destroy(&attributes);
  return created;
}

}  // namespace

int64_t page_size() { return sysconf(_SC_PAGESIZE); }

void* map_pages(int64_t bytes) {
  // Huge pages need an aligned address, so map more and give back both ends.
  const int64_t slack = bytes >= kHugePage ? kHugePage : 0;
  void* mapped =
      mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  if (slack == 0) return mapped;
  const auto address = reinterpret_cast<std::intptr_t>(mapped);
  const int64_t head = round_up(address, kHugePage) - address;
  char* pages = static_cast<char*>(mapped) + head;
  if (head > 0) munmap(mapped, head);
  munmap(pages + bytes, slack - head);
  ask_for_huge_pages(pages, bytes);
  return pages;
}

void unmap_pages(void* pages, int64_t bytes) { munmap(pages, bytes); }

void* allocate_aligned(int64_t alignment, int64_t bytes) {
  return std::aligned_alloc(alignment, bytes);
}

void free_aligned(void* block) { std::free(block); }

WICK_FOR_MODELS std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

WICK_FOR_MODELS std::string home_folder() {
  const std::optional<std::string> home = environment("HOME");
  return home ? *home : account_home();
}

ThreadExitHook::ThreadExitHook(void (*function)(void*)) {
  if (pthread_key_t key = 0; pthread_key_create(&key, function) == 0) key_ = key;
}

bool ThreadExitHook::call_at_exit(void* argument) const {
  return key_ && pthread_setspecific(*key_, argument) == 0;
}

bool start_thread(std::function<void()> body) {
  // A new thread inherits the mask, and the host program's signals are not ours to take.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  auto* const owned = new (std::nothrow) ThreadBody(std::move(body));
  const bool started = owned != nullptr && create_detached(owned);
  if (!started) delete owned;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return started;
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

WICK_FOR_MODELS std::uint64_t random_seed() {
  std::uint64_t seed = 0;
  if (getentropy(&seed, sizeof seed) == 0) return seed;
  return std::chrono::system_clock::now().time_since_epoch().count();
}

}  // namespace wick::os
