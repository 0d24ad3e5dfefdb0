#pragma once

#include <wick/api.hpp>
#include <wick/device.hpp>
#include <wick/dtype.hpp>

#include <optional>

namespace wick {

struct AutocastOptions {
  /// float16 or bfloat16. As in PyTorch, the default is bfloat16 on the CPU and float16 on a GPU.
  std::optional<DType> dtype = {};
  /// With false, it turns an enclosing guard off.
  bool enabled = true;
};

/// While it lives, this thread's products and convolutions on that type of device run in a half
/// float, and the ops that need range run in float32. Backward follows the dtypes of forward.
class WICK_API Autocast : detail::Pinned {
 public:
  [[nodiscard]] explicit Autocast(DeviceType type, const AutocastOptions& options = {});
  ~Autocast();

 private:
  DeviceType type_;
  std::optional<DType> previous_;
};

/// The half float of this thread's autocast, if it is on.
[[nodiscard]] WICK_API std::optional<DType> autocast_dtype(DeviceType type);

}  // namespace wick
