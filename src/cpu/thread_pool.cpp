// A fork-join thread pool with work stealing. Each thread starts on its own contiguous share of a
// loop, and then takes chunks from the others' shares. Idle workers spin briefly before they sleep.
// The pool runs one loop at a time: a nested or concurrent loop runs on its caller's thread.
#include "cpu/parallel.hpp"

#include <wick/runtime.hpp>

#include <atomic>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/fail.hpp"
#include "base/os/process.hpp"
#include "base/thread_state.hpp"

namespace wick::cpu {
namespace {

constexpr int kMostThreads = 1024;
/// A share is claimed in about this many chunks or more, so that others can steal a part of it.
constexpr int64_t kChunksPerThread = 8;
/// How long an idle thread spins. It outlasts the usual gap between two kernels: with 50 µs,
/// training steps took 3 to 5% longer.
constexpr auto kSpinTime = std::chrono::microseconds(250);

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Spins until `done()` or for `kSpinTime`, and returns whether it was done.
template <class Condition>
bool spin_until(const Condition& done) {
  if (done()) return true;
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 32; ++i) {
      if (done()) return true;
      relax();
    }
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

// One thread's part of a loop. A thread gets the same part of each loop, so successive ops find
// their data in that core's cache. The alignment avoids false sharing.
struct alignas(64) Share {
  std::atomic<int64_t> next;
  int64_t end;
};

struct Job {
  RangeBody body;
  const void* context;
  int64_t grain;
  int64_t chunk;
  std::span<Share> shares;
  const char* op = thread_state().op;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  void work(std::size_t thread) noexcept {
    const Override name(thread_state().op, op);
    try {
      for (std::size_t i = 0; i < shares.size(); ++i) drain(shares[(thread + i) % shares.size()]);
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }

  void drain(Share& share) const {
    for (int64_t left = 0; (left = share.end - share.next.load(std::memory_order_relaxed)) > 0;) {
      // Chunks shrink towards the end, so that no thread waits long for another.
      const int64_t size = std::clamp(left / 3, grain, chunk);
      const int64_t begin = share.next.fetch_add(size, std::memory_order_relaxed);
      if (begin < share.end) body(context, begin, std::min(begin + size, share.end));
    }
  }
};

class Pool {
 public:
  /// Returns false, with nothing done, if another caller is using the pool.
  bool try_run(int threads, int64_t count, int64_t grain, RangeBody body, const void* context) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    const int64_t chunk = std::max(grain, count / (threads * kChunksPerThread));
    Job job{body, context, grain, chunk, std::span(shares_).first(threads)};
    for (int i = 0; i < threads; ++i) {
      shares_[i].next.store(count * i / threads, std::memory_order_relaxed);
      shares_[i].end = count * (i + 1) / threads;
    }
    publish(job);
    job.work(0);
    // All chunks are claimed. A worker that wakes from now on finds nothing, and is not waited for.
    job_ = nullptr;
    while (!spin_until([&] { return inside_ == 0; })) std::this_thread::yield();
    busy_.store(false, std::memory_order_release);
    if (job.error) std::rethrow_exception(job.error);
    return true;
  }

 private:
  void publish(Job& job) noexcept {
    // If the system has no more threads to give, those that run take over the spare shares.
    while (workers_ + 1 < job.shares.size()) {
      if (!os::start_thread([this, thread = workers_ + 1] { serve(thread); })) break;
      ++workers_;
    }
    job_ = &job;
    wanted_ = job.shares.size();
    ++epoch_;
    if (sleepers_ > 0) {
      const std::scoped_lock lock(mutex_);
      wake_.notify_all();
    }
  }

  [[noreturn]] void serve(std::size_t thread) {
    thread_state().thread_limit = 1;
    for (std::uint64_t seen = 0;;) {
      const auto called = [&] { return epoch_ != seen && thread < wanted_; };
      if (!spin_until(called)) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        wake_.wait(lock, called);
        --sleepers_;
      }
      seen = epoch_;
      ++inside_;
      Job* job = job_;
      if (job != nullptr && thread < job->shares.size()) job->work(thread);
      --inside_;
    }
  }

  alignas(64) std::atomic<std::uint64_t> epoch_ = 0;
  std::atomic<std::size_t> wanted_ = 0;
  std::atomic<Job*> job_ = nullptr;
  alignas(64) std::atomic<int> inside_ = 0;
  alignas(64) std::atomic<bool> busy_ = false;
  std::atomic<int> sleepers_ = 0;
  std::size_t workers_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Share> shares_ = std::vector<Share>(kMostThreads);
};

// A pool is never destroyed: its workers are detached. A forked child has none of them, so it
// abandons the parent's pool and starts its own.
Pool& pool() {
  static std::atomic<Pool*> current = [] {
    os::on_fork(nullptr, nullptr, [] { current = nullptr; });
    return nullptr;
  }();
  Pool* existing = current;
  if (existing != nullptr) return *existing;
  auto fresh = std::make_unique<Pool>();
  return current.compare_exchange_strong(existing, fresh.get()) ? *fresh.release() : *existing;
}

std::atomic<int> pool_size = 0;

int default_pool_size() {
  const auto setting = os::environment("WICK_NUM_THREADS");
  if (!setting) return std::min(os::usable_cpus(), kMostThreads);
  int count = 0;
  const char* end = setting->data() + setting->size();
  if (std::from_chars(setting->data(), end, count).ptr != end || count < 1 ||
      count > kMostThreads) {
    fail(ErrorKind::Value, R"(WICK_NUM_THREADS is "{}": expected a number from 1 to {})", *setting,
         kMostThreads);
  }
  return count;
}

}  // namespace

int available_threads() {
  const int limit = thread_state().thread_limit;
  return limit == 0 ? get_num_threads() : std::min(limit, get_num_threads());
}

void run_on_pool(int64_t count, int64_t grain, RangeBody body, const void* context) {
  const auto threads = static_cast<int>(std::min<int64_t>(available_threads(), count / grain));
  const Override nested_runs_inline(thread_state().thread_limit, 1);
  if (threads < 2 || !pool().try_run(threads, count, grain, body, context)) body(context, 0, count);
}

}  // namespace wick::cpu

namespace wick {

int get_num_threads() {
  if (int unset = 0; cpu::pool_size.load(std::memory_order_relaxed) == unset) {
    cpu::pool_size.compare_exchange_strong(unset, cpu::default_pool_size());
  }
  return cpu::pool_size.load(std::memory_order_relaxed);
}

void set_num_threads(int count) {
  const Op op("set_num_threads");
  if (count < 1 || count > cpu::kMostThreads) {
    fail(ErrorKind::Value, "the count must be from 1 to {}, not {}", cpu::kMostThreads, count);
  }
  cpu::pool_size = count;
}

}  // namespace wick
