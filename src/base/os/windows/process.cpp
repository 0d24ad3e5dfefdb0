// Threads and the environment on Windows.
#include "base/os/process.hpp"

#include <windows.h>
// These need windows.h first.
#include <ntsecapi.h>
#include <process.h>

#include <chrono>
#include <memory>
#include <new>
#include <utility>

#include "base/os/home_folder.hpp"
#include "base/os/windows/wide_text.hpp"

namespace wick::os {
namespace {

/// This is what Linux gives. The default would be the host program's choice.
constexpr unsigned kStackBytes = 8 << 20;

using ThreadBody = std::function<void()>;

unsigned run_thread(void* argument) {
  const std::unique_ptr<ThreadBody> body(static_cast<ThreadBody*>(argument));
  (*body)();
  return 0;
}

}  // namespace

// The C library's copy of the environment is not in UTF-8, and misses what Go has set.
std::optional<std::string> environment(const char* name) {
  const std::wstring key = to_wide(name);
  std::wstring value;
  for (;;) {
    // If there is too little room, this returns the room that is needed.
    const DWORD length = GetEnvironmentVariableW(key.c_str(), value.data(), value.size());
    if (length == 0) return std::nullopt;
    if (length < value.size()) return to_utf8({value.data(), length});
    value.resize(length + 1);
  }
}

std::string home_folder() {
  const std::optional<std::string> path = environment("HOMEPATH");
  return environment("USERPROFILE")
      .value_or(path ? environment("HOMEDRIVE").value_or("") + *path : "");
}

ThreadExitHook::ThreadExitHook(void (*function)(void*)) {
  if (const DWORD key = FlsAlloc(function); key != FLS_OUT_OF_INDEXES) key_ = key;
}

bool ThreadExitHook::call_at_exit(void* argument) const {
  return key_ && FlsSetValue(*key_, argument) != 0;
}

bool start_thread(std::function<void()> body) {
  auto* const owned = new (std::nothrow) ThreadBody(std::move(body));
  if (owned == nullptr) return false;
  const std::uintptr_t thread = _beginthreadex(nullptr, kStackBytes, run_thread, owned,
                                               STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  if (thread == 0) {
    delete owned;
    return false;
  }
  CloseHandle(reinterpret_cast<HANDLE>(thread));
  return true;
}

// Windows does not fork.
void on_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

std::uint64_t random_seed() {
  std::uint64_t seed = 0;
  if (RtlGenRandom(&seed, sizeof seed)) return seed;
  return std::chrono::system_clock::now().time_since_epoch().count();
}

}  // namespace wick::os
