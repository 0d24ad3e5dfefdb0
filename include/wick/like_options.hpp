#pragma once

#include <wick/device.hpp>
#include <wick/dtype.hpp>

namespace wick {

/// What `Tensor::options` returns: a dtype and a device. It converts to the options of any op or
/// layer that has both, as in `randn({2, 3}, x.options())`.
class LikeOptions {
 public:
  LikeOptions(DType dtype, Device device) : dtype_(dtype), device_(device) {}

  /// Each of these returns a copy with one setting changed.
  [[nodiscard]] LikeOptions dtype(DType dtype) const { return {dtype, device_, requires_grad_}; }
  [[nodiscard]] LikeOptions device(Device device) const { return {dtype_, device, requires_grad_}; }
  [[nodiscard]] LikeOptions requires_grad(bool value) const { return {dtype_, device_, value}; }

  template <class Options>
    requires requires(Options options) {
      options.dtype = DType::Float32;
      options.device = Device();
    }
  operator Options() const {
    Options options;
    options.dtype = dtype_;
    options.device = device_;
    if constexpr (requires { options.requires_grad; }) options.requires_grad = requires_grad_;
    return options;
  }

 private:
  LikeOptions(DType dtype, Device device, bool requires_grad)
      : dtype_(dtype), device_(device), requires_grad_(requires_grad) {}

  DType dtype_;
  Device device_;
  bool requires_grad_ = false;
};

}  // namespace wick
