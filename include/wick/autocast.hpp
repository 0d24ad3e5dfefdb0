#pragma once

#include <wick/api.hpp>
#include <wick/device.hpp>
#include <wick/dtype.hpp>

#include <optional>

namespace wick {

struct AutocastOptions {
  /// float16 or bfloat16. As in PyTorch, the default is bfloat16 on the CPU and float16 on a GPU.
  std::optional<DType> dtype = {};
  /// Set it to false to disable autocast inside an enclosing `Autocast` guard.
  bool enabled = true;
};

/// Enables mixed precision on this thread, for one device type, until the guard is destroyed.
/// Matrix products and convolutions run in float16 or bfloat16, and ops that need a wide range run
/// in float32. The backward pass uses the same dtypes as the forward pass.
class WICK_API Autocast : detail::Pinned {
 public:
  [[nodiscard]] explicit Autocast(DeviceType type, const AutocastOptions& options = {});
  ~Autocast();

 private:
  DeviceType type_;
  std::optional<DType> previous_;
};

/// Returns this thread's autocast dtype for the device type, or nothing if autocast is disabled.
[[nodiscard]] WICK_API std::optional<DType> autocast_dtype(DeviceType type);

}  // namespace wick
