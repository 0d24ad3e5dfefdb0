// The operating system's memory, threads and limits. A port replaces this folder.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace wick::os {

std::int64_t page_size();

/// Fresh pages, or null. Large runs ask for huge pages.
void* map_pages(std::int64_t bytes);
void unmap_pages(void* pages, std::int64_t bytes);

/// The value of an environment variable that is set and not empty.
std::optional<std::string> environment(const char* name);

/// The physical cores that affinity and the container's quota allow. The hardware threads of one
/// core share its vector units, so a second one gains a kernel nothing.
int usable_cores();

/// The numbers of the CPUs that affinity allows this process, or else the one that started it.
std::vector<int> allowed_cpus(bool of_parent = false);

/// The bytes of memory that the machine and the container allow.
std::int64_t usable_memory();

/// The bytes that one core has, or 0 if the system does not say.
std::int64_t second_level_cache();

/// Whether the CPU is an Arm with the instructions for int8 dot products.
bool has_arm_dot_products();

/// The tightest CPU quota of this process's control groups, rounded up. `root` stands for "/".
std::optional<std::int64_t> cpu_quota(const std::string& root);

/// The physical cores that these CPUs belong to, by Linux's topology files. `root` stands for "/".
int cores_among(const std::vector<int>& cpus, const std::string& root);

/// Starts a detached thread that receives no signals. False if the system has none to give.
bool start_thread(std::function<void()> body);

/// Calls a function at the exit of each thread that has asked for it. Unlike the destructor of a
/// `thread_local`, asking does not end the process if memory has run out.
class ThreadExitHook {
 public:
  explicit ThreadExitHook(void (*function)(void*));

  /// False if the system has no room to note it.
  bool call_at_exit(void* argument) const;

 private:
  std::optional<unsigned> key_;
};

/// Registers what runs before a fork, and after it on each side. Any may be null.
void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

std::uint64_t random_seed();

}  // namespace wick::os
