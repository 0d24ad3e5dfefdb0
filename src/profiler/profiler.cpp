#include <wick/profiler.hpp>

#include <wick/json.hpp>
#include <wick/runtime.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "base/thread_state.hpp"

namespace wick {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMaxTracedCalls = 1'000'000;

struct Call {
  Clock::time_point start;
  Clock::duration time{};
  std::int64_t allocated_bytes = 0;
  /// The device on which the call allocated, and the total bytes allocated there afterwards.
  Device device;
  std::int64_t live_bytes = 0;
  int thread = 0;
  const OpTotals* op = nullptr;
};

int thread_number() {
  static constinit std::atomic<int> count = 0;
  static const thread_local int kNumber = ++count;
  return kNumber;
}

double microseconds(Clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

}  // namespace

struct Profile::Log {
  void add(std::string name, Call call) {
    const std::scoped_lock lock(mutex);
    OpTotals& op = ops[name];
    if (op.calls++ == 0) op.name = std::move(name);
    op.seconds += microseconds(call.time) / 1e6;
    op.allocated_bytes += call.allocated_bytes;
    peak_bytes = std::max(peak_bytes, call.live_bytes);
    call.op = &op;
    if (calls.size() < kMaxTracedCalls) calls.push_back(call);
  }

  const Clock::time_point start = Clock::now();
  std::mutex mutex;
  std::map<std::string, OpTotals> ops;
  std::vector<Call> calls;
  std::int64_t peak_bytes = 0;
  /// The calls that there was no memory to record.
  std::atomic<std::int64_t> lost = 0;
};

Profile::Profile() : log_(std::make_shared<Log>()) {}

std::vector<OpTotals> Profile::key_averages() const {
  const std::scoped_lock lock(log_->mutex);
  std::vector<OpTotals> totals;
  for (const auto& [name, op] : log_->ops) totals.push_back(op);
  std::ranges::stable_sort(totals, std::greater(), &OpTotals::seconds);
  return totals;
}

std::string Profile::table() const {
  const std::vector<OpTotals> totals = key_averages();
  double seconds = 0;
  std::size_t width = 2;
  for (const OpTotals& op : totals) {
    seconds += op.seconds;
    width = std::max(width, op.name.size());
  }
  std::string lines =
      text("{:{}}      calls     total ms  share    ms a call  MB allocated\n", "op", width);
  for (const OpTotals& op : totals) {
    lines += text("{:{}} {:10} {:12.3f} {:5.1f}% {:12.4f} {:13.1f}\n", op.name, width, op.calls,
                  1e3 * op.seconds, seconds > 0 ? 100 * op.seconds / seconds : 0,
                  1e3 * op.seconds / static_cast<double>(op.calls),
                  static_cast<double>(op.allocated_bytes) / 1e6);
  }
  const std::scoped_lock lock(log_->mutex);
  lines += text("{:.3f} ms in ops, and at most {:.1f} MB held between them\n", 1e3 * seconds,
                static_cast<double>(log_->peak_bytes) / 1e6);
  if (log_->lost > 0) lines += text("Memory ran out for {} more calls\n", log_->lost.load());
  return lines;
}

void Profile::export_chrome_trace(const std::filesystem::path& path) const {
  const Op op("export_chrome_trace");
  os::AtomicFile file(path.string());
  std::string lines = R"({"traceEvents":[)"
                      "\n"
                      R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"Wick"}})";
  const auto flush = [&] {
    file.write(lines.data(), std::ssize(lines));
    lines.clear();
  };
  const std::scoped_lock lock(log_->mutex);
  for (const Call& call : log_->calls) {
    const double start = microseconds(call.start - log_->start);
    lines += text(
        ",\n"
        R"({{"ph":"X","pid":1,"tid":{},"name":{},"ts":{:.3f},"dur":{:.3f},)"
        R"("args":{{"allocated_bytes":{}}}}})",
        call.thread, json_string(call.op->name), start, microseconds(call.time),
        call.allocated_bytes);
    if (call.allocated_bytes > 0) {
      lines += text(
          ",\n"
          R"({{"ph":"C","pid":1,"name":"{}","ts":{:.3f},"args":{{"bytes":{}}}}})",
          to_string(call.device), start + microseconds(call.time), call.live_bytes);
    }
    if (lines.size() > 1 << 20) flush();
  }
  lines += "\n]}\n";
  flush();
  file.commit();
}

class Profiler::Recording final : public Recorder {
 public:
  explicit Recording(std::shared_ptr<Profile::Log> log) : log_(std::move(log)) {}

  bool begin(std::string_view name, bool backward) noexcept override {
    if (std::exchange(open_, true)) return false;
    name_ = name;
    backward_ = backward;
    call_ = {.start = Clock::now(), .device = {}, .thread = thread_number()};
    return true;
  }

  void end() noexcept override {
    call_.time = Clock::now() - call_.start;
    try {
      if (call_.allocated_bytes > 0) call_.live_bytes = memory_stats(call_.device).allocated_bytes;
      log_->add(std::string(name_) + (backward_ ? " backward" : ""), call_);
    } catch (const std::exception&) {
      ++log_->lost;
    }
    open_ = false;
  }

  void allocated(std::int64_t bytes, Device device) noexcept override {
    call_.allocated_bytes += bytes;
    // An op on a GPU also allocates scalars on the CPU, which must not change the call's device.
    if (!device.is_cpu()) call_.device = device;
  }

 private:
  std::shared_ptr<Profile::Log> log_;
  bool open_ = false;
  std::string_view name_;
  bool backward_ = false;
  Call call_;
  Override<Recorder*> watching_{thread_state().recorder, this};
};

Profiler::Profiler(const Profile& profile)
    : recording_(std::make_unique<Recording>(profile.log_)) {}
Profiler::~Profiler() = default;

}  // namespace wick
