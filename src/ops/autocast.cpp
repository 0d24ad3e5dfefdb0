#include "ops/autocast.hpp"

#include <wick/autocast.hpp>

#include "base/fail.hpp"

namespace wick {
namespace {

// As in PyTorch, autocast takes float64 to be deliberate, and leaves it alone.
bool can_cast(const Tensor& x) {
  return x.defined() && is_floating_point(x.dtype()) && x.dtype() != DType::Float64;
}

unsigned bit_of(DType dtype) { return 1U << static_cast<unsigned>(dtype); }

std::optional<DType>& setting_of(DeviceType type) {
  if (static_cast<int>(type) >= kDeviceTypes) {
    fail(ErrorKind::Device, "{} is not the code of a type of device", static_cast<int>(type));
  }
  return thread_state().autocast[static_cast<int>(type)];
}

}  // namespace

void Caster::see(const Tensor& x) {
  if (x.defined() && device_.is_cpu()) device_ = x.device();
  if (can_cast(x)) seen_ |= bit_of(x.dtype());
}

bool Caster::decide(CastPolicy policy) {
  const std::optional<DType> half = autocast_dtype(device_.type());
  const bool gpu_only = policy == CastPolicy::GpuFloat32 || policy == CastPolicy::GpuPromote;
  if (!half || (gpu_only && device_.is_cpu())) return false;
  if (policy == CastPolicy::GpuPromote && std::has_single_bit(seen_)) return false;
  target_ = policy == CastPolicy::Lower ? *half : DType::Float32;
  return (seen_ & ~bit_of(target_)) != 0;
}

Tensor Caster::cast(const Tensor& x) const { return can_cast(x) ? to(x, target_) : x; }

Autocast::Autocast(DeviceType type, const AutocastOptions& options) : type_(type) {
  const Op op("Autocast");
  const DType dtype =
      options.dtype.value_or(type == DeviceType::CPU ? DType::BFloat16 : DType::Float16);
  if (dtype != DType::Float16 && dtype != DType::BFloat16) {
    fail(ErrorKind::DType, "the dtype must be float16 or bfloat16, not {}", dtype);
  }
  previous_ =
      std::exchange(setting_of(type), options.enabled ? std::optional(dtype) : std::nullopt);
}

Autocast::~Autocast() { thread_state().autocast[static_cast<int>(type_)] = previous_; }

std::optional<DType> autocast_dtype(DeviceType type) { return setting_of(type); }

}  // namespace wick
