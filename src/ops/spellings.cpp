// The methods that libtorch has for what Wick's ops spell in another way.
#include "ops/op.hpp"

namespace wick {

Tensor Tensor::cpu() const { return to(Device::cpu()); }
Tensor Tensor::cuda() const { return is_cuda() ? *this : to(Device::cuda()); }

Tensor Tensor::clamp(const Operand& min) const { return clamp_min(min); }
Tensor Tensor::clamp_(const Operand& min) const { return clamp_min_(min); }
Tensor Tensor::clamp(std::nullopt_t /*min*/, const Operand& max) const { return clamp_max(max); }
Tensor Tensor::clamp_(std::nullopt_t /*min*/, const Operand& max) const { return clamp_max_(max); }

Tensor Tensor::tril(int64_t diagonal) const { return tril(DiagonalOptions{diagonal}); }
Tensor Tensor::tril_(int64_t diagonal) const { return tril_(DiagonalOptions{diagonal}); }
Tensor Tensor::triu(int64_t diagonal) const { return triu(DiagonalOptions{diagonal}); }
Tensor Tensor::triu_(int64_t diagonal) const { return triu_(DiagonalOptions{diagonal}); }
Tensor Tensor::diag(int64_t diagonal) const { return diag(DiagonalOptions{diagonal}); }

Tensor type_as(const Tensor& x, const Tensor& other) {
  const Op op("type_as");
  return to(x, other.device(), other.dtype());
}

}  // namespace wick
