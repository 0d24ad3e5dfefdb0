#pragma once

#include <wick/api.hpp>
#include <wick/device.hpp>

#include <functional>
#include <memory>

namespace wick {

namespace detail {
class Capture;
}

/// A CUDA graph: GPU work that is captured once and replayed with a single launch. It keeps alive
/// every tensor that the work uses. Only one thread may use it at a time, and its destructor
/// synchronises with the device.
class WICK_API Graph {
 public:
  /// Calls `step` and captures its kernels without running them. `step` must not synchronise with
  /// the device, read values back to the host, or copy from memory that is not pinned.
  Graph(Device device, const std::function<void()>& step);

  Graph(Graph&&) noexcept;
  Graph& operator=(Graph&&) noexcept;
  ~Graph();

  /// Queues the captured work on the current stream, using the same memory as at capture. Each
  /// replay draws new random numbers and uses each optimizer's current learning rate and momentum.
  /// Other host values stay as they were captured.
  void replay();

 private:
  std::unique_ptr<detail::Capture> capture_;
};

}  // namespace wick
