#include "base/os/process.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <vector>

#include "base/sizes.hpp"

namespace wick::os {
namespace {

constexpr int64_t kHugePage = 2 << 20;

// The folders that can limit this process: its own group and each one above, in versions 1 and 2.
std::vector<std::string> control_groups(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream memberships(root + "/proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const auto first = line.find(':');
    const auto second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string controllers = ',' + line.substr(first + 1, second - first - 1) + ',';
    const bool unified = controllers == ",,";
    if (!unified && controllers.find(',' + controller + ',') == std::string::npos) continue;
    const std::string mount = root + "/sys/fs/cgroup" + (unified ? "" : '/' + controller);
    for (std::string group = line.substr(second + 1);; group.erase(group.rfind('/'))) {
      folders.push_back(mount + group);
      if (group.find('/') == std::string::npos) break;
    }
  }
  return folders;
}

// 0 stands for a number that is absent, such as the "max" of a group with no limit.
std::array<int64_t, 2> read_numbers(const std::string& path) {
  std::array<int64_t, 2> numbers{};
  std::ifstream(path) >> numbers[0] >> numbers[1];
  return numbers;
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
  madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

void unmap_pages(void* pages, int64_t bytes) { munmap(pages, bytes); }

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<int64_t> cpu_quota(const std::string& root) {
  std::optional<int64_t> tightest;
  for (const std::string& folder : control_groups(root, "cpu")) {
    auto [quota, period] = read_numbers(folder + "/cpu.max");
    if (quota <= 0) {
      quota = read_numbers(folder + "/cpu.cfs_quota_us")[0];
      period = read_numbers(folder + "/cpu.cfs_period_us")[0];
    }
    if (quota <= 0 || period <= 0) continue;
    const int64_t cpus = ceil_div(quota, period);
    tightest = std::min(tightest.value_or(cpus), cpus);
  }
  return tightest;
}

int usable_cpus() {
  cpu_set_t allowed;
  const int64_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : std::max(1U, std::thread::hardware_concurrency());
  return static_cast<int>(std::min(cpus, cpu_quota("").value_or(cpus)));
}

std::vector<int> allowed_cpus(bool of_parent) {
  cpu_set_t allowed;
  std::vector<int> numbers;
  if (sched_getaffinity(of_parent ? getppid() : getpid(), sizeof allowed, &allowed) != 0)
    return numbers;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) numbers.push_back(cpu);
  }
  return numbers;
}

int64_t second_level_cache() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  return std::max<int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 0);
#else
  return 0;
#endif
}

int64_t usable_memory() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * page_size();
  for (const std::string& folder : control_groups("", "memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      const int64_t limit = read_numbers(folder + file)[0];
      if (limit > 0) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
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
  bool started = true;
  try {
    std::thread(std::move(body)).detach();
  } catch (const std::exception&) {
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return started;
}

void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

std::uint64_t random_seed() {
  std::uint64_t seed = 0;
  if (getentropy(&seed, sizeof seed) == 0) return seed;
  return std::chrono::system_clock::now().time_since_epoch().count();
}

}  // namespace wick::os
