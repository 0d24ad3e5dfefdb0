#pragma once

#include <wick/api.hpp>
#include <wick/device.hpp>

#include <functional>
#include <memory>

namespace wick {

namespace detail {
class Capture;
}

/// A GPU's work, captured once and replayed with a single launch. It keeps every tensor that the
/// work uses. One thread may use it at a time, and its end waits for the device.
class WICK_API Graph {
 public:
  /// Calls `step` and captures its kernels, none of which runs yet. `step` cannot wait for the
  /// device, read values out, or copy from memory that is not pinned.
  Graph(Device device, const std::function<void()>& step);

  Graph(Graph&&) noexcept;
  Graph& operator=(Graph&&) noexcept;
  ~Graph();

  /// Queues the work on the current stream, on the same memory as before. Each replay draws new
  /// random numbers, and an optimizer takes its rate as it is now. Other numbers stay as captured.
  void replay();

 private:
  std::unique_ptr<detail::Capture> capture_;
};

}  // namespace wick
