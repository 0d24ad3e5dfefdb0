#include "distributed/group.hpp"

#include <algorithm>

#include "base/os/process.hpp"
#include "distributed/plugin_transport.hpp"
#include "io/bytes.hpp"
#include "tensor/plugin_files.hpp"
#include "tensor/plugins.hpp"

namespace wick::distributed {
namespace {

constexpr const char* kMpiFile = "libwick_mpi.so";

/// FNV-1a, which is the same in every process.
std::uint64_t hash_of(const std::string& words) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const unsigned char letter : words) hash = (hash ^ letter) * 0x100000001B3;
  return hash;
}

}  // namespace

bool Group::has_plugin() {
  std::string reason;
  return load_plugin(kMpiFile, reason) != nullptr;
}

std::shared_ptr<Group> Group::join(double timeout_seconds) {
  std::string reason = text("{} is not the MPI plug-in", kMpiFile);
  const wick_plugin* plugin = load_plugin(kMpiFile, reason);
  if (plugin == nullptr || plugin->network == nullptr)
    fail(ErrorKind::Device, "the ranks cannot reach each other: {}", reason);
  std::shared_ptr<Group> group(new Group(timeout_seconds));
  if (!os::start_thread([group] { group->serve(); }))
    fail(ErrorKind::Memory, "the system has no thread to give");
  group
      ->post([&] {
        try {
          group->network_ = join_network(*plugin->network);
          group->place_ = group->network_->place();
        } catch (...) {
          group->leave();
          throw;
        }
      })
      .get();
  return group;
}

std::future<void> Group::post(std::function<void()> work) {
  std::packaged_task<void()> task([work = std::move(work), name = thread_state().op] {
    const Override op(thread_state().op, name);
    work();
  });
  std::future<void> outcome = task.get_future();
  const std::scoped_lock lock(mutex_);
  if (ended_) fail(ErrorKind::Value, "the process group has been destroyed");
  queue_.push_back(std::move(task));
  posted_.notify_one();
  return outcome;
}

void Group::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    posted_.wait(lock, [&] { return ended_ || !queue_.empty(); });
    if (queue_.empty()) return;
    std::packaged_task<void()> task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    task();
    task = {};
    lock.lock();
  }
}

std::vector<kernel::Notice> Group::exchange(const std::string& own) {
  if (!failure_.empty()) fail(ErrorKind::Io, "{}", failure_);
  kernel::Notice notice{hash_of(own), {}};
  own.copy(notice.text, sizeof notice.text - 1);
  std::vector<kernel::Notice> all(place_.size);
  if (!network_->exchange(notice, all, timeout_seconds_)) {
    failure_ = text("rank {} has waited {} s for the others, one of which is stuck or has gone",
                    place_.rank, timeout_seconds_);
    fail(ErrorKind::Io, "{}", failure_);
  }
  return all;
}

std::vector<std::string> Group::gather_texts(const std::string& own) {
  std::vector<std::string> texts;
  for (const kernel::Notice& notice : exchange(own)) texts.emplace_back(notice.text);
  return texts;
}

void Group::agree_on(const std::string& call) {
  const std::vector<kernel::Notice> all = exchange(call);
  const auto other =
      std::ranges::find_if(all, [&](const kernel::Notice& n) { return n.hash != all[0].hash; });
  if (other == all.end()) return;
  fail(ErrorKind::Value, "the ranks disagree: rank 0 is at {}, but rank {} is at {}",
       std::string_view(all[0].text), other - all.begin(), std::string_view(other->text));
}

kernel::Transport& Group::transport_for(Device device) {
  if (!device.is_cuda()) return *network_;
  if (!gpu_transport_) open_gpu_transport(device);
  if (gpu_stream_.value().device() != device) {
    fail(ErrorKind::Device, "a rank has one GPU, and this one has {}, not {}",
         gpu_stream_->device(), device);
  }
  return *gpu_transport_;
}

void Group::open_gpu_transport(Device device) {
  const wick_plugin_gpu_transport& table = *plugin_for(device.type()).table->gpu_transport;
  const std::string reason = why_unavailable(table);
  // If any rank failed, all must stop, or the others would wait forever.
  for (int rank = 0; const std::string& theirs : gather_texts(reason)) {
    if (!theirs.empty()) fail(ErrorKind::Device, "on rank {}, {}", rank, theirs);
    ++rank;
  }
  const auto share = [&](std::span<std::byte> bytes) {
    network_->broadcast(bytes.data(), std::ssize(bytes), 0);
  };
  void* stream = gpu_stream_.emplace(device).native_handle();
  gpu_transport_ = join_gpu_team(table, {place_.rank, place_.size, device.index(), stream, share});
}

void Group::leave() {
  {
    const std::scoped_lock lock(mutex_);
    ended_ = true;
  }
  failure_ = "the process group has been destroyed";
  gpu_transport_ = nullptr;
  if (network_) network_->leave();
}

StagingBuffer::StagingBuffer(const Tensor& dense)
    : values_(dense.device().is_cuda() ? dense : to(dense, Device::cpu())) {
  if (dense.device().is_cuda()) ready_ = Stream::current(dense.device()).record_event();
}

void* StagingBuffer::data() const {
  if (ready_) ready_->synchronize();
  return bytes_of(values_).data();
}

std::string describe(const Tensor& x) {
  return text("{} {} on {}", x.dtype(), x.shape(), name_of(x.device().type()));
}

}  // namespace wick::distributed
