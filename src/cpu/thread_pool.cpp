// A fork-join thread pool with work stealing. Each thread starts on its own contiguous share of a
// loop, and then takes chunks from the others' shares. Idle workers spin briefly before they sleep.
// Concurrent callers share the workers, of which only as many are called as leave each running
// thread a core. A nested loop runs on its caller's thread.
#include "cpu/parallel.hpp"

#include <wick/runtime.hpp>

#include <array>
#include <atomic>
#include <bit>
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

/// Where one caller offers its loop to the workers.
struct alignas(64) Slot {
  std::atomic<Job*> job = nullptr;
  /// The workers that the job can use, which is 0 once all its chunks are claimed.
  std::atomic<int> seats = 0;
  /// The workers that may be reading `job`.
  alignas(64) std::atomic<int> inside = 0;
  std::vector<Share> shares;
};

class Pool {
 public:
  /// Runs a loop on up to `threads` threads, out of the `size` that all callers share.
  void run(int size, int threads, int64_t count, int64_t grain, RangeBody body,
           const void* context) {
    const Claim claim(*this);
    // The other callers' threads are at work already.
    threads = std::min(threads, size - claim.others);
    if (claim.slot == nullptr || threads < 2) {
      body(context, 0, count);
      return;
    }
    Slot& slot = *claim.slot;
    if (std::ssize(slot.shares) < threads) slot.shares = std::vector<Share>(threads);
    const int64_t chunk = std::max(grain, count / (threads * kChunksPerThread));
    Job job{body, context, grain, chunk, std::span(slot.shares).first(threads)};
    for (int i = 0; i < threads; ++i) {
      job.shares[i].next.store(count * i / threads, std::memory_order_relaxed);
      job.shares[i].end = count * (i + 1) / threads;
    }
    slot.seats.store(threads - 1, std::memory_order_relaxed);
    slot.job = &job;
    call_workers(size);
    job.work(0);
    // All chunks are claimed. A worker that comes from now on finds nothing, and is not waited for.
    slot.seats.store(0, std::memory_order_relaxed);
    slot.job = nullptr;
    while (!spin_until([&] { return slot.inside == 0; })) std::this_thread::yield();
    if (job.error) std::rethrow_exception(job.error);
  }

 private:
  static constexpr int kSlots = 64;

  /// Holds the first free slot for one loop. The slot is null if none was free.
  struct Claim : detail::Pinned {
    explicit Claim(Pool& pool) : taken(pool.taken_) {
      std::uint64_t before = taken.load(std::memory_order_relaxed);
      do {
        bit = ~before & (before + 1);
      } while (bit != 0 &&
               !taken.compare_exchange_weak(before, before | bit, std::memory_order_acquire));
      others = std::popcount(before);
      if (bit != 0) slot = &pool.slots_[std::countr_zero(bit)];
    }
    ~Claim() { taken.fetch_and(~bit, std::memory_order_release); }

    std::atomic<std::uint64_t>& taken;
    std::uint64_t bit = 0;
    Slot* slot = nullptr;
    /// The callers that hold another slot.
    int others = 0;
  };

  void call_workers(int size) noexcept {
    const std::uint64_t taken = taken_.load(std::memory_order_relaxed);
    int seats = 0;
    for (std::uint64_t left = taken; left != 0; left &= left - 1)
      seats += slots_[std::countr_zero(left)].seats.load(std::memory_order_relaxed);
    const int wanted = std::min(seats, size - std::popcount(taken));
    if (workers_.load(std::memory_order_relaxed) < wanted) {
      const std::scoped_lock lock(mutex_);
      // If the system has no more threads to give, those that run take over the spare shares.
      while (workers_ < wanted &&
             os::start_thread([this, worker = workers_ + 1] { serve(worker); }))
        ++workers_;
    }
    wanted_ = wanted;
    ++epoch_;
    if (sleepers_ > 0) {
      const std::scoped_lock lock(mutex_);
      wake_.notify_all();
    }
  }

  /// Workers are numbered from 1, like the shares that they start on.
  [[noreturn]] void serve(int worker) {
    thread_state().thread_limit = 1;
    for (std::uint64_t seen = 0;;) {
      const auto called = [&] { return epoch_ != seen && worker <= wanted_; };
      if (!spin_until(called)) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        wake_.wait(lock, called);
        --sleepers_;
      }
      seen = epoch_;
      // Each worker starts its round at another job, so that they spread evenly.
      const std::uint64_t taken = taken_.load(std::memory_order_relaxed);
      std::uint64_t later = taken;
      for (int skipped = worker % std::max(std::popcount(taken), 1); skipped > 0; --skipped)
        later &= later - 1;
      for (std::uint64_t left : {later, taken ^ later}) {
        for (; left != 0; left &= left - 1) help(slots_[std::countr_zero(left)], worker);
      }
    }
  }

  static void help(Slot& slot, int worker) {
    const int earlier = slot.inside++;
    if (Job* job = slot.job; job != nullptr && earlier + 1 < std::ssize(job->shares))
      job->work(worker);
    --slot.inside;
  }

  alignas(64) std::atomic<std::uint64_t> epoch_ = 0;
  /// The workers up to this number are called.
  std::atomic<int> wanted_ = 0;
  /// A bit for each slot that a caller holds.
  alignas(64) std::atomic<std::uint64_t> taken_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<int> workers_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::array<Slot, kSlots> slots_;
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
  if (!setting) return std::min(os::usable_cores(), kMostThreads);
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
  if (threads < 2) {
    body(context, 0, count);
    return;
  }
  pool().run(get_num_threads(), threads, count, grain, body, context);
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
