// libFuzzer's entry points. WICK_FUZZ_TARGET names the target.
#include <sys/mman.h>
#include <wick/runtime.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <iostream>
#include <thread>

#include "fuzz/targets.hpp"

namespace {

using Clock = std::chrono::steady_clock;

const wick::fuzz::Target* target = nullptr;
std::atomic<Clock::time_point> started;
std::atomic<bool> overdue = false;

/// A program may loop for good, but it must heed a cancellation.
[[noreturn]] void watch() {
  for (;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (Clock::now() - started.load() > std::chrono::milliseconds(500)) overdue = true;
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap makes these names.
extern "C" decltype(mmap) __real_mmap;

/// libFuzzer's cap sees only malloc, and large tensors are mapped.
extern "C" void* __wrap_mmap(void* at, std::size_t bytes, int access, int flags, int file,
                             off_t offset) {
  if (target != nullptr && target->is_program && bytes > 1U << 20U) return MAP_FAILED;
  if (target != nullptr && bytes > 1U << 30U) {
    std::cerr << "A small file made its reader ask for " << bytes << " bytes.\n";
    std::abort();
  }
  return __real_mmap(at, bytes, access, flags, file, offset);
}
// NOLINTEND(bugprone-reserved-identifier)

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("WICK_FUZZ_TARGET");
  const auto all = wick::fuzz::targets();
  const auto found = std::ranges::find(all, name != nullptr ? name : "", &wick::fuzz::Target::name);
  if (found == all.end()) {
    std::cerr << "WICK_FUZZ_TARGET must name a folder of tests/fuzz/inputs.\n";
    std::exit(2);
  }
  target = &*found;
  wick::set_num_threads(1);
  if (target->is_program) std::thread(watch).detach();
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

/// A call keeps its op's name: the seeds have them all, and nearly any other is refused at once.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned /*seed*/) {
  const std::size_t name = std::find(data, data + size, 0) - data + 1;
  const std::size_t kept = target->name == "call" && name <= size && name < room ? name : 0;
  return kept + LLVMFuzzerMutate(data + kept, size - kept, room - kept);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  started = Clock::now();
  overdue = false;
  const wick::CancelWhen guard(overdue);
  try {
    target->run({reinterpret_cast<const char*>(data), size});
  } catch (const wick::Error&) {
    return 0;
  }
  return 0;
}
