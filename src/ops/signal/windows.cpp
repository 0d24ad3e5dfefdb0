// Window functions. Each is computed in float64, and rounded once.
#include <cmath>
#include <numbers>

#include "ops/op.hpp"

namespace wick {
namespace {

/// The places of a window's samples. A periodic window is a symmetric one of one more sample, less
/// its last.
class WindowGrid {
 public:
  template <class Options>
  WindowGrid(int64_t length, bool symmetric, const Options& options)
      : span_(static_cast<double>(length) - (symmetric || length == 1 ? 1 : 0)),
        dtype_(options.dtype.value_or(DType::Float32)),
        requires_grad_(options.requires_grad) {
    if (length < 0) fail(ErrorKind::Value, "the length cannot be negative, as {} is", length);
    if (!is_floating_point(dtype_)) fail(ErrorKind::DType, "a window holds floats, not {}", dtype_);
    if constexpr (requires { options.sym; }) {
      if (accumulator_dtype(dtype_) != dtype_)
        fail(ErrorKind::DType, "this window is float32 or float64, not {}", dtype_);
    }
    steps_ = arange(length, {DType::Float64, placed(options.device)});
  }

  [[nodiscard]] Tensor cosine_sum(const Floats& factors) const {
    if (factors.empty()) fail(ErrorKind::Value, "there must be at least one factor");
    if (span_ == 0) return finished(ones_like(steps_));
    const Tensor angles = steps_ * (2 * std::numbers::pi / span_);
    const Tensor y = full_like(steps_, factors[0]);
    for (int64_t k = 1; k < std::ssize(factors); ++k)
      add_(y, cos_(angles * k), {.alpha = k % 2 == 0 ? factors[k] : -factors[k]});
    return finished(y);
  }

  [[nodiscard]] Tensor hann() const { return cosine_sum({0.5, 0.5}); }
  [[nodiscard]] Tensor blackman() const { return cosine_sum({0.42, 0.5, 0.08}); }
  [[nodiscard]] Tensor bartlett() const { return finished(1 - abs_(centred())); }

  [[nodiscard]] Tensor sine() const {
    return finished(sin_((steps_ + 0.5) * (std::numbers::pi / (span_ + 1))));
  }

  [[nodiscard]] Tensor exponential(std::optional<double> center, double tau) const {
    if (!(tau > 0)) fail(ErrorKind::Value, "tau must be positive, not {}", tau);
    return finished(exp_(abs_(steps_ - center.value_or(span_ / 2)) / -tau));
  }

  [[nodiscard]] Tensor gaussian(double deviation) const {
    if (!(deviation > 0)) fail(ErrorKind::Value, "std must be positive, not {}", deviation);
    return finished(exp_(square_((steps_ - span_ / 2) / deviation) * -0.5));
  }

  /// It is a ratio of two values of `i0`. That overflows from 713 on, and `i0e` does not.
  [[nodiscard]] Tensor kaiser(double beta) const {
    if (!(beta >= 0)) fail(ErrorKind::Value, "beta cannot be negative, as {} is", beta);
    const Tensor heights = sqrt_(1 - square_(centred())) * beta;
    return finished(i0e(heights) / i0e(new_full(steps_, {}, beta)) * exp_(heights - beta));
  }

 private:
  /// The places, scaled so that a symmetric window goes from -1 to 1.
  [[nodiscard]] Tensor centred() const {
    return span_ == 0 ? zeros_like(steps_) : (steps_ - span_ / 2) / (span_ / 2);
  }

  [[nodiscard]] Tensor finished(const Tensor& y) const {
    return to(y, dtype_).requires_grad_(requires_grad_);
  }

  /// The distance between the symmetric window's ends.
  double span_;
  DType dtype_;
  bool requires_grad_;
  Tensor steps_;
};

}  // namespace

Tensor hann_window(int64_t length, const PeriodicWindowOptions& options) {
  const Creation op("hann_window");
  return WindowGrid(length, !options.periodic, options).hann();
}

Tensor hamming_window(int64_t length, const HammingWindowOptions& options) {
  const Creation op("hamming_window");
  return WindowGrid(length, !options.periodic, options).cosine_sum({options.alpha, options.beta});
}

Tensor blackman_window(int64_t length, const PeriodicWindowOptions& options) {
  const Creation op("blackman_window");
  return WindowGrid(length, !options.periodic, options).blackman();
}

Tensor bartlett_window(int64_t length, const PeriodicWindowOptions& options) {
  const Creation op("bartlett_window");
  return WindowGrid(length, !options.periodic, options).bartlett();
}

Tensor kaiser_window(int64_t length, const KaiserWindowOptions& options) {
  const Creation op("kaiser_window");
  return WindowGrid(length, !options.periodic, options).kaiser(std::abs(options.beta));
}

Tensor windows_bartlett(int64_t length, const WindowsOptions& options) {
  const Creation op("windows_bartlett");
  return WindowGrid(length, options.sym, options).bartlett();
}

Tensor windows_blackman(int64_t length, const WindowsOptions& options) {
  const Creation op("windows_blackman");
  return WindowGrid(length, options.sym, options).blackman();
}

Tensor windows_cosine(int64_t length, const WindowsOptions& options) {
  const Creation op("windows_cosine");
  return WindowGrid(length, options.sym, options).sine();
}

Tensor windows_exponential(int64_t length, const WindowsExponentialOptions& options) {
  const Creation op("windows_exponential");
  if (options.sym && options.center)
    fail(ErrorKind::Value, "a symmetric window cannot have a center: set sym to false");
  return WindowGrid(length, options.sym, options).exponential(options.center, options.tau);
}

Tensor windows_gaussian(int64_t length, const WindowsGaussianOptions& options) {
  const Creation op("windows_gaussian");
  return WindowGrid(length, options.sym, options).gaussian(options.std);
}

Tensor windows_general_cosine(int64_t length, const Floats& a, const WindowsOptions& options) {
  const Creation op("windows_general_cosine");
  return WindowGrid(length, options.sym, options).cosine_sum(a);
}

Tensor windows_general_hamming(int64_t length, const WindowsGeneralHammingOptions& options) {
  const Creation op("windows_general_hamming");
  return WindowGrid(length, options.sym, options).cosine_sum({options.alpha, 1 - options.alpha});
}

Tensor windows_hamming(int64_t length, const WindowsOptions& options) {
  const Creation op("windows_hamming");
  return WindowGrid(length, options.sym, options).cosine_sum({0.54, 0.46});
}

Tensor windows_hann(int64_t length, const WindowsOptions& options) {
  const Creation op("windows_hann");
  return WindowGrid(length, options.sym, options).hann();
}

Tensor windows_kaiser(int64_t length, const WindowsKaiserOptions& options) {
  const Creation op("windows_kaiser");
  return WindowGrid(length, options.sym, options).kaiser(options.beta);
}

Tensor windows_nuttall(int64_t length, const WindowsOptions& options) {
  const Creation op("windows_nuttall");
  return WindowGrid(length, options.sym, options)
      .cosine_sum({0.3635819, 0.4891775, 0.1365995, 0.0106411});
}

}  // namespace wick
