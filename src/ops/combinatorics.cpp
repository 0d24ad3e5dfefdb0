// The ops that list choices of elements: Cartesian products and combinations.
#include "ops/positions.hpp"

namespace wick {
namespace {

void check_choices(const Tensor& x) {
  if (x.dim() != 1) fail(ErrorKind::Shape, "the choices must be a vector, not {}", x.shape());
}

/// The positions of each combination, in lexicographic order. It extends all prefixes by one place
/// at a time, and only those that can be completed, so it needs no more memory than the result.
Tensor combination_positions(const Tensor& x, const CombinationsOptions& options) {
  const int64_t gap = options.with_replacement ? 0 : 1;
  Tensor prefixes = zeros({1, 0}, {DType::Int64, x.device()});
  // The lowest position that may come next in each prefix.
  Tensor lowest = zeros_for({1}, prefixes);
  for (int64_t left = options.r - 1; left >= 0; --left) {
    const Tensor counts = x.numel() - gap * left - lowest;
    const Tensor parents = repeat_interleave(positions_below(counts.numel(), x), counts);
    const Tensor chosen = positions_below(parents.numel(), x) +
                          gather(lowest + counts - cumsum(counts, 0), 0, parents);
    prefixes = cat({index_select(prefixes, 0, parents), unsqueeze(chosen, 1)}, 1);
    lowest = chosen + gap;
  }
  return prefixes;
}

/// Fails at once if memory cannot hold the positions, before their prefixes have filled it.
void check_combinations_fit(const Tensor& x, const CombinationsOptions& options) {
  const int64_t r = options.r;
  const int64_t n = options.with_replacement ? checked_add(x.numel() - 1, r) : x.numel();
  int64_t count = 1;
  for (int64_t i = 0; i < std::min(r, n - r); ++i) count = checked_mul(count, n - i) / (i + 1);
  std::ignore = allocate({count, r}, DType::Int64, x.device());
}

}  // namespace

Tensor cartesian_prod(const std::vector<Tensor>& tensors) {
  const Op op("cartesian_prod");
  for (const Tensor& x : tensors) check_choices(x);
  if (tensors.size() == 1) return tensors[0];
  return flatten(stack(meshgrid(tensors), -1), 0, -2);
}

Tensor combinations(const Tensor& x, const CombinationsOptions& options) {
  const Op op("combinations");
  check_choices(x);
  const auto [r, with_replacement] = options;
  if (r < 0) fail(ErrorKind::Value, "r cannot be negative, as {} is", r);
  if (r == 0) return zeros_for({0}, x);
  if (x.numel() < (with_replacement ? 1 : r))
    return take(x, zeros({0, r}, {DType::Int64, x.device()}));
  check_combinations_fit(x, options);
  return take(x, combination_positions(x, options));
}

}  // namespace wick
