#include <algorithm>

#include "ops/dimensions.hpp"

namespace wick {
namespace {

/// The outer product of each row of [N, I] with the same row of [N, J], as [N, I * J].
Tensor outer_rows(const Tensor& a, const Tensor& b) {
  return flatten(unsqueeze(a, 2) * unsqueeze(b, 1), 1);
}

/// The outer products of all rows could dwarf the inputs, so they are computed in chunks. Each
/// chunk reads the whole weight, so it takes at least 64 rows to amortize that.
int64_t rows_at_once(const Tensor& a, const Tensor& b) {
  return std::max<int64_t>(rows_per_piece(checked_mul(a.size(1), b.size(1))), 64);
}

Tensor bilinear_weight_gradient(const Tensor& grad, const Tensor& a, const Tensor& b) {
  const int64_t step = rows_at_once(a, b);
  const std::vector<Tensor> grads = split(grad, step);
  const std::vector<Tensor> left = split(conj(a), step);
  const std::vector<Tensor> right = split(conj(b), step);
  Tensor total;
  for (std::size_t i = 0; i < grads.size(); ++i) {
    const Tensor term = mm(t(grads[i]), outer_rows(left[i], right[i]));
    total = i == 0 ? term : total + term;
  }
  return view(total, {grad.size(1), a.size(1), b.size(1)});
}

/// Evaluates O bilinear forms: [N, I] and [N, J] with a weight of [O, I, J] give [N, O].
Tensor bilinear_forms(const Tensor& a, const Tensor& b, const Tensor& weight) {
  const int64_t step = rows_at_once(a, b);
  const Tensor columns = t(flatten(detach(weight), 1));
  const std::vector<Tensor> right = split(detach(b), step);
  std::vector<Tensor> pieces;
  for (const Tensor& left : split(detach(a), step))
    pieces.push_back(mm(outer_rows(left, right[pieces.size()]), columns));
  Tensor y = cat(pieces);
  record(
      y, {a, b, weight}, save(a, b, weight),
      [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b,
         const Tensor& weight) {
        return Gradients{
            needs[0] ? bilinear_forms(grad, conj(b), conj(permute(weight, {1, 0, 2}))) : Tensor(),
            needs[1] ? bilinear_forms(grad, conj(a), conj(permute(weight, {2, 0, 1}))) : Tensor(),
            needs[2] ? bilinear_weight_gradient(grad, a, b) : Tensor()};
      });
  return y;
}

}  // namespace

Tensor bilinear(const Tensor& x1, const Tensor& x2, const Tensor& weight,
                const BilinearOptions& options) {
  const Op op("bilinear");
  WICK_AUTOCAST(bilinear, x1, x2, weight, options);
  if (weight.dim() != 3 || x1.dim() == 0 || x1.size(-1) != weight.size(1) ||
      x2.shape() != with_sizes(leading(x1, 1), {weight.size(2)})) {
    fail(ErrorKind::Shape,
         "the inputs and the weight must be [..., I], [..., J] and [out, I, J], not {}, {} and {}",
         x1.shape(), x2.shape(), weight.shape());
  }
  check_dtype(x1, weight.dtype(), "the first input, like the weight,");
  check_dtype(x2, weight.dtype(), "the second input, like the weight,");
  const Tensor& bias = options.bias;
  if (bias.defined()) {
    check_shape(bias, {weight.size(0)}, "the bias");
    check_dtype(bias, weight.dtype(), "the bias, like the weight,");
  }
  const Tensor y = bilinear_forms(widened_if_half(as_rows(x1)), widened_if_half(as_rows(x2)),
                                  widened_if_half(weight));
  return to(view(bias.defined() ? y + bias : y, with_sizes(leading(x1, 1), {weight.size(0)})),
            weight.dtype());
}

}  // namespace wick
