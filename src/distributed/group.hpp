// The process group, as one rank sees it. A single background thread does all the communication.
#pragma once

#include <wick/stream.hpp>

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "kernel/transport.hpp"
#include "ops/op.hpp"

namespace wick::distributed {

class Group : detail::Pinned {
 public:
  static bool has_plugin();
  /// Loads the plug-in, and waits for the other ranks.
  static std::shared_ptr<Group> join(double timeout_seconds);

  [[nodiscard]] kernel::Network::Place place() const { return place_; }

  /// Queues work for the thread, which does it in order. Its errors take the running op's name.
  std::future<void> post(std::function<void()> work);

  // Only queued work may call the functions below.

  /// All-gathers one text from each rank. Long texts are truncated.
  std::vector<std::string> gather_texts(const std::string& own);
  /// Waits until all ranks are about to make a call, and throws unless it is the same one.
  void agree_on(const std::string& call);

  [[nodiscard]] kernel::Network& network() const { return *network_; }
  /// The transport that reaches a CUDA device's memory, or else the network.
  kernel::Transport& transport_for(Device device);

  /// Ends the transports, and then the thread.
  void leave();

 private:
  explicit Group(double timeout_seconds) : timeout_seconds_(timeout_seconds) {}

  void serve();
  std::vector<kernel::Notice> exchange(const std::string& own);
  void open_gpu_transport(Device device);

  double timeout_seconds_;
  std::unique_ptr<kernel::Network> network_;
  kernel::Network::Place place_;
  std::unique_ptr<kernel::Transport> gpu_transport_;
  std::optional<Stream> gpu_stream_;
  /// The error that broke the group. It is empty while the group works.
  std::string failure_;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::packaged_task<void()>> queue_;
  bool ended_ = false;
};

/// Null unless this process has joined a job.
std::shared_ptr<Group> current_group();
/// Like `current_group`, but throws if this is one of several tasks and has not joined the others.
std::shared_ptr<Group> group_for_call();

/// A contiguous tensor's values, in memory that a transport can access. Construct it on the thread
/// that queued the tensor's kernels.
class StagingBuffer {
 public:
  explicit StagingBuffer(const Tensor& dense);

  /// Waits until the values are there.
  [[nodiscard]] void* data() const;
  [[nodiscard]] const Tensor& values() const { return values_; }

 private:
  Tensor values_;
  std::optional<Event> ready_;
};

/// Such as "float32 [2, 3] on cpu". It leaves out a device's index, in which ranks differ.
std::string describe(const Tensor& x);

}  // namespace wick::distributed
