// Powers and exponentials of matrices, and long products. All are composed from `matmul`.
#include <cmath>
#include <limits>

#include "ops/linalg/matrices.hpp"
#include "ops/reduction.hpp"

namespace wick {
namespace {

/// The first 20 terms of the exponential's Taylor series. Paterson and Stockmeyer's scheme takes
/// them four at a time, as a polynomial in the fourth power.
Tensor taylor_exponential(const Tensor& x) {
  const Tensor second = matmul(x, x);
  const std::array powers{identity_for(x), x, second, matmul(second, x)};
  const Tensor fourth = matmul(second, second);
  Tensor total;
  for (int k = 19; k >= 0; --k) {
    if (k % 4 == 3 && total.defined()) total = matmul(fourth, total);
    const double factor = 1 / std::tgamma(k + 1);
    total = total.defined() ? add(total, powers[k % 4], {factor}) : powers[k % 4] * factor;
  }
  return total;
}

/// The classic dynamic programme for the order of a chain of products.
class ProductChain {
 public:
  explicit ProductChain(std::vector<Tensor> matrices)
      : matrices_(std::move(matrices)), count_(std::ssize(matrices_)), best_(count_ * count_) {
    for (int64_t length = 2; length <= count_; ++length) {
      for (int64_t first = 0; first + length <= count_; ++first) plan(first, first + length - 1);
    }
  }

  [[nodiscard]] Tensor product(int64_t first, int64_t last) const {
    if (first == last) return matrices_[first];
    const int64_t cut = best_[first * count_ + last].cut;
    return mm(product(first, cut), product(cut + 1, last));
  }

 private:
  struct Choice {
    double cost = 0;
    /// The last matrix of the left factor.
    int64_t cut = 0;
  };

  void plan(int64_t first, int64_t last) {
    const auto size = [&](int64_t i, int64_t dim) {
      return static_cast<double>(matrices_[i].size(dim));
    };
    Choice& best = best_[first * count_ + last];
    best.cost = std::numeric_limits<double>::infinity();
    for (int64_t cut = first; cut < last; ++cut) {
      const double cost = best_[first * count_ + cut].cost + best_[(cut + 1) * count_ + last].cost +
                          size(first, 0) * size(cut, 1) * size(last, 1);
      if (cost < best.cost) best = {cost, cut};
    }
  }

  std::vector<Tensor> matrices_;
  int64_t count_;
  std::vector<Choice> best_;
};

}  // namespace

Tensor matrix_power(const Tensor& x, int64_t n) {
  const Op op("matrix_power");
  check_square(x);
  if (n == 0) {
    Tensor identity = clone(expand(identity_for(x), x.shape()), {MemoryFormat::Contiguous});
    record_constant(identity, x);
    return identity;
  }
  if (n == 1) return clone(x);
  Tensor result;
  for (Tensor power = n < 0 ? inv(x) : x; n != 0; n /= 2) {
    if (n % 2 != 0) result = result.defined() ? matmul(result, power) : power;
    if (n / 2 != 0) power = matmul(power, power);
  }
  return result;
}

// Scaling and squaring: each matrix is halved until its series converges fast.
Tensor matrix_exp(const Tensor& x) {
  const Op op("matrix_exp");
  check_square(x);
  check_floating_or_complex(x);
  if (x.numel() == 0) return clone(x);
  if (x.size(-1) == 1) return exp(x);
  // Each squaring doubles the error. Small matrices get double precision, which costs them little.
  constexpr int64_t kMostInDouble = 16;
  const Tensor a =
      x.size(-1) <= kMostInDouble ? to(x, promote_types(x.dtype(), DType::Float64)) : widened(x);
  // Up to this 1-norm r, the first term that is left out, r^20 / 20!, is below the epsilon.
  const double radius = real_dtype(a.dtype()) == DType::Float64 ? 1.3 : 3.5;
  const Tensor norms = matrix_norm(detach(a), 1, {-2, -1}, true) / radius;
  const Tensor halvings = nan_to_num(ceil(log2(clamp_min(norms, 1))), {.nan = 0, .posinf = 0});
  Tensor y = taylor_exponential(a * exp2(-halvings));
  for (auto left = max(halvings).item<int64_t>(); left > 0; --left) {
    // A matrix that needs no more squaring is zeroed first, so that its square cannot overflow.
    const Tensor squares = halvings >= left;
    const Tensor factor = where(squares, y, 0);
    y = where(squares, matmul(factor, factor), y);
  }
  return to(y, x.dtype());
}

Tensor linalg_vander(const Tensor& x, const VanderOptions& options) {
  const Op op("linalg_vander");
  refuse_bool(x.dtype());
  const Tensor bases = unsqueeze(at_least_1d(x), -1);
  const int64_t n = options.n.value_or(bases.size(-2));
  if (n < 2) fail(ErrorKind::Value, "there must be 2 columns or more, not {}", n);
  const Tensor powers = cumprod(expand(bases, with_sizes(leading(bases, 1), {n - 1})), -1);
  return cat({ones(bases.shape(), {powers.dtype(), x.device()}), powers}, -1);
}

Tensor multi_dot(const std::vector<Tensor>& tensors) {
  const Op op("multi_dot");
  WICK_AUTOCAST(multi_dot, tensors);
  if (tensors.size() < 2)
    fail(ErrorKind::Value, "there must be 2 tensors or more, not {}", tensors.size());
  std::vector<Tensor> matrices = tensors;
  if (tensors.front().dim() == 1) matrices.front() = unsqueeze(tensors.front(), 0);
  if (tensors.back().dim() == 1) matrices.back() = unsqueeze(tensors.back(), 1);
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    if (matrices[i].dim() != 2)
      fail(ErrorKind::Shape, "tensor {} must be a matrix, not {}", i, tensors[i].shape());
    if (i > 0 && matrices[i].size(0) != matrices[i - 1].size(1)) {
      fail(ErrorKind::Shape, "cannot multiply tensor {} of {} by the next, of {}", i - 1,
           tensors[i - 1].shape(), tensors[i].shape());
    }
  }
  Tensor y = ProductChain(std::move(matrices)).product(0, std::ssize(tensors) - 1);
  if (tensors.back().dim() == 1) y = squeeze(y, 1);
  return tensors.front().dim() == 1 ? squeeze(y, 0) : y;
}

}  // namespace wick
