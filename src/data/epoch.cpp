#include "data/epoch.hpp"

#include <wick/runtime.hpp>
#include <wick/stream.hpp>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>

#include "base/os/process.hpp"
#include "base/thread_state.hpp"

namespace wick::detail {
namespace {

/// Cancellation sends no signal, so a caller that waits for a batch polls for it this often.
constexpr std::chrono::milliseconds kCancellationPeriod(5);

struct LoadedBatch {
  data::Batch batch;
  std::exception_ptr error;
  /// The streams on which the work for the batch's GPU tensors was queued.
  std::vector<Stream> streams;
};

LoadedBatch load_batch(const Epoch::Load& load, int64_t number) noexcept {
  LoadedBatch loaded;
  try {
    loaded.batch = load(number);
    for (const Tensor& field : loaded.batch) {
      if (field.defined() && !field.device().is_cpu())
        loaded.streams.push_back(Stream::current(field.device()));
    }
  } catch (...) {
    loaded.error = std::current_exception();
  }
  return loaded;
}

}  // namespace

/// The prefetch queue, which the caller and the worker threads share.
class Epoch::Prefetch {
 public:
  Prefetch(int64_t first, int64_t batches, int64_t ahead)
      : batches_(batches), ahead_(ahead), wanted_(first), next_(first) {}

  static void start_worker(const std::shared_ptr<Prefetch>& shared, const Load& load) {
    // Each worker is limited to one thread, so that the thread pool stays free for training.
    const ThreadState& caller = thread_state();
    const ThreadState settings{.thread_limit = 1,
                               .grad_enabled = caller.grad_enabled,
                               .autocast = caller.autocast,
                               .default_device = caller.default_device,
                               .placement = {}};
    const std::scoped_lock lock(shared->mutex_);
    const bool started = os::start_thread([shared, &load, settings] {
      thread_state() = settings;
      shared->work(load);
    });
    shared->workers_ += started ? 1 : 0;
  }

  void stop() {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return workers_ == 0; });
    slots_.clear();
  }

  /// Waits for a batch. Returns nothing if no worker will load it. An error is returned only once.
  std::optional<LoadedBatch> take(int64_t number) {
    std::unique_lock lock(mutex_);
    wanted_ = std::max(wanted_, number);
    next_ = std::max(next_, wanted_);
    slots_.erase(slots_.begin(), slots_.lower_bound(wanted_));
    changed_.notify_all();
    const auto settled = [&] {
      const auto slot = slots_.find(number);
      return slot != slots_.end() ? slot->second.has_value() : number < next_ || workers_ == 0;
    };
    do {
      check_cancellation();
    } while (!changed_.wait_for(lock, kCancellationPeriod, settled));
    const auto slot = slots_.find(number);
    if (slot == slots_.end()) return std::nullopt;
    return slot->second->error ? slots_.extract(slot).mapped() : slot->second;
  }

 private:
  void work(const Load& load) {
    const CancelWhen cancellation(stopping_);
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return ended() || next_ - wanted_ <= ahead_; });
      if (ended()) break;
      const int64_t number = next_++;
      slots_.try_emplace(number);
      lock.unlock();
      LoadedBatch loaded = load_batch(load, number);
      lock.lock();
      if (const auto slot = slots_.find(number); slot != slots_.end())
        slot->second = std::move(loaded);
      changed_.notify_all();
    }
    --workers_;
    changed_.notify_all();
  }

  [[nodiscard]] bool ended() const { return stopping_ || next_ >= batches_; }

  int64_t batches_;
  int64_t ahead_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> stopping_ = false;
  int64_t workers_ = 0;
  /// The batch that the caller is at, and the first one that no worker has started.
  int64_t wanted_;
  int64_t next_;
  /// The batches that workers have started, by number. A slot is empty until its batch is loaded.
  std::map<int64_t, std::optional<LoadedBatch>> slots_;
};

Epoch::Epoch(Load load, int64_t first, int64_t batches, const data::DataLoaderOptions& options)
    : load_(std::move(load)) {
  const int64_t workers = std::min(options.num_workers, batches - first);
  if (workers == 0) return;
  prefetch_ = std::make_shared<Prefetch>(first, batches,
                                         workers * std::min(options.prefetch_factor, batches));
  try {
    for (int64_t i = 0; i < workers; ++i) Prefetch::start_worker(prefetch_, load_);
  } catch (...) {
    prefetch_->stop();
    throw;
  }
}

Epoch::~Epoch() {
  if (prefetch_) prefetch_->stop();
}

data::Batch Epoch::get(int64_t number) {
  std::optional<LoadedBatch> loaded = prefetch_ ? prefetch_->take(number) : std::nullopt;
  if (!loaded) return load_(number);
  if (loaded->error) std::rethrow_exception(loaded->error);
  for (const Stream& source : loaded->streams) {
    const Stream own = Stream::current(source.device());
    if (own != source) own.wait_stream(source);
  }
  return std::move(loaded->batch);
}

}  // namespace wick::detail
