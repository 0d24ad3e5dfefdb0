// Window functions
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct PeriodicWindowOptions {
  bool periodic = true;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct HammingWindowOptions {
  bool periodic = true;
  /// The constant term.
  double alpha = 0.54;
  /// The cosine's factor.
  double beta = 0.46;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct KaiserWindowOptions {
  bool periodic = true;
  /// A larger value gives a narrower window, with lower side lobes.
  double beta = 12;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct WindowsOptions {
  bool sym = true;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct WindowsExponentialOptions {
  /// The place of the peak. The default is the middle, which a symmetric window must have.
  std::optional<double> center = {};
  /// The distance over which the window falls by a factor of e.
  double tau = 1;
  bool sym = true;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct WindowsGaussianOptions {
  double std = 1;
  bool sym = true;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct WindowsGeneralHammingOptions {
  /// The constant term. The cosine's factor is 1 minus this.
  double alpha = 0.54;
  bool sym = true;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct WindowsKaiserOptions {
  /// A larger value gives a narrower window, with lower side lobes.
  double beta = 12;
  bool sym = true;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

/// The Hann window. By default it is periodic, which suits `stft`.
WICK_OP(hann_window, keep)
Tensor hann_window(std::int64_t length, const PeriodicWindowOptions& options = {});

/// The Hamming window. By default it is periodic, which suits `stft`.
WICK_OP(hamming_window, keep)
Tensor hamming_window(std::int64_t length, const HammingWindowOptions& options = {});

/// The Blackman window. By default it is periodic, which suits `stft`.
WICK_OP(blackman_window, keep)
Tensor blackman_window(std::int64_t length, const PeriodicWindowOptions& options = {});

/// The Bartlett window. By default it is periodic, which suits `stft`.
WICK_OP(bartlett_window, keep)
Tensor bartlett_window(std::int64_t length, const PeriodicWindowOptions& options = {});

/// The Kaiser window. By default it is periodic, which suits `stft`.
WICK_OP(kaiser_window, keep)
Tensor kaiser_window(std::int64_t length, const KaiserWindowOptions& options = {});

/// The triangular Bartlett window, as in PyTorch's `signal.windows`.
WICK_OP(windows_bartlett, keep)
Tensor windows_bartlett(std::int64_t length, const WindowsOptions& options = {});

/// The Blackman window, as in PyTorch's `signal.windows`.
WICK_OP(windows_blackman, keep)
Tensor windows_blackman(std::int64_t length, const WindowsOptions& options = {});

/// Half a period of a sine, as in PyTorch's `signal.windows`.
WICK_OP(windows_cosine, keep)
Tensor windows_cosine(std::int64_t length, const WindowsOptions& options = {});

/// The exponential window, as in PyTorch's `signal.windows`.
WICK_OP(windows_exponential, keep)
Tensor windows_exponential(std::int64_t length, const WindowsExponentialOptions& options = {});

/// The Gaussian window, as in PyTorch's `signal.windows`.
WICK_OP(windows_gaussian, keep)
Tensor windows_gaussian(std::int64_t length, const WindowsGaussianOptions& options = {});

/// A sum of cosines, with the factors `a` and alternating signs, as in PyTorch's `signal.windows`.
WICK_OP(windows_general_cosine, keep)
Tensor windows_general_cosine(std::int64_t length, const Floats& a,
                              const WindowsOptions& options = {});

/// A constant minus a cosine, as in PyTorch's `signal.windows`.
WICK_OP(windows_general_hamming, keep)
Tensor windows_general_hamming(std::int64_t length,
                               const WindowsGeneralHammingOptions& options = {});

/// The Hamming window, as in PyTorch's `signal.windows`.
WICK_OP(windows_hamming, keep)
Tensor windows_hamming(std::int64_t length, const WindowsOptions& options = {});

/// The Hann window, as in PyTorch's `signal.windows`.
WICK_OP(windows_hann, keep)
Tensor windows_hann(std::int64_t length, const WindowsOptions& options = {});

/// The Kaiser window, as in PyTorch's `signal.windows`.
WICK_OP(windows_kaiser, keep)
Tensor windows_kaiser(std::int64_t length, const WindowsKaiserOptions& options = {});

/// Nuttall's four-term Blackman-Harris window, as in PyTorch's `signal.windows`.
WICK_OP(windows_nuttall, keep)
Tensor windows_nuttall(std::int64_t length, const WindowsOptions& options = {});

}  // namespace wick
