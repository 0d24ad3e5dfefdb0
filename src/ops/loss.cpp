#include "ops/loss.hpp"

namespace wick {

Tensor reduced(const Tensor& losses, Reduction reduction) {
  switch (reduction) {
    case Reduction::None: return losses;
    case Reduction::Mean: return mean(losses);
    case Reduction::Sum: return sum(losses);
  }
  fail(ErrorKind::Value, "{} is not the code of a reduction", static_cast<int>(reduction));
}

Tensor mse_loss(const Tensor& x, const Tensor& target, const LossOptions& options) {
  const Op op("mse_loss");
  WICK_AUTOCAST(mse_loss, x, target, options);
  check_shape(target, x.shape(), "the target, like the input,");
  const DType dtype = result_type({x, target});
  if (!is_floating_point(dtype))
    fail(ErrorKind::DType, "the input or the target must be floating, but they give {}", dtype);
  const DType wide = accumulator_dtype(dtype);
  return to(reduced(square(to(x, wide) - to(target, wide)), options.reduction), dtype);
}

}  // namespace wick
