#include "models/onnx/operators/heads.hpp"

#include <cmath>

namespace wick::onnx {

Tensor split_into_heads(const Tensor& x, int64_t heads) {
  check_rank(x, 3, 3, "each of the queries, keys and values");
  positive(heads, "the number of heads");
  return x.unflatten(2, {heads, x.size(2) / heads}).transpose(1, 2);
}

double attention_scale(const Call& c, const Tensor& q) {
  const double scale = c.real("scale", 0);
  return scale == 0 ? 1 / std::sqrt(q.size(3)) : scale;
}

Tensor rotated(const Tensor& x, const Tensor& cosines, const Tensor& sines, bool interleaved) {
  const int64_t pairs = cosines.size(-1);
  const int64_t width = checked_mul(2, pairs);
  const int64_t pair_axis = interleaved ? 4 : 3;
  const std::vector<Tensor> pair =
      x.narrow(3, 0, width)
          .unflatten(3, interleaved ? Shape{pairs, 2} : Shape{2, pairs})
          .unbind(pair_axis);
  const Tensor cosine = cosines.unsqueeze(1);
  const Tensor sine = sines.unsqueeze(1);
  const Tensor turned =
      stack({pair[0] * cosine - pair[1] * sine, pair[0] * sine + pair[1] * cosine}, pair_axis)
          .flatten(3);
  return width == x.size(3) ? turned : cat({turned, x.narrow(3, width, x.size(3) - width)}, 3);
}

}  // namespace wick::onnx
