// Fourier transforms
#pragma once

#include <wick/ops/rearranging.hpp>
#include <wick/tensor.hpp>

namespace wick {

/// Which direction of a Fourier transform divides by the length. With `Ortho`, both divide by its
/// square root.
enum class FftNorm : std::uint8_t { Backward = 0, Ortho = 1, Forward = 2 };

struct FftOptions {
  /// Which direction divides by the length.
  FftNorm norm = FftNorm::Backward;
};

struct FftfreqOptions {
  /// The spacing of the samples.
  double d = 1;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct StftOptions {
  /// The step from one frame to the next. The default is a quarter of `n_fft`.
  std::optional<std::int64_t> hop_length = {};
  /// The window's length, by default `n_fft`. A shorter window is padded with zeros on both sides.
  std::optional<std::int64_t> win_length = {};
  /// Multiplies each frame. The default is all ones.
  OptionalTensor window = {};
  /// Whether the signal is padded at both ends, so that frame t is centred on sample t × hop.
  bool center = true;
  /// What the signal is padded with.
  PadMode pad_mode = PadMode::Reflect;
  /// Whether the spectra are divided by the square root of `n_fft`.
  bool normalized = false;
  /// Keeps only the first n_fft / 2 + 1 frequencies. That is the default for a real signal.
  std::optional<bool> onesided = {};
};

struct IstftOptions {
  /// The step from one frame to the next. The default is a quarter of `n_fft`.
  std::optional<std::int64_t> hop_length = {};
  /// The window's length, by default `n_fft`. A shorter window is padded with zeros on both sides.
  std::optional<std::int64_t> win_length = {};
  /// Multiplies each frame. The default is all ones.
  OptionalTensor window = {};
  /// Whether the signal is padded at both ends, so that frame t is centred on sample t × hop.
  bool center = true;
  /// Whether the spectra are divided by the square root of `n_fft`.
  bool normalized = false;
  /// Whether the input has only the first n_fft / 2 + 1 frequencies. By default its size tells.
  std::optional<bool> onesided = {};
  /// The result is cut or padded with zeros to this length.
  std::optional<std::int64_t> length = {};
  /// Gives a complex signal, which needs all the frequencies.
  bool return_complex = false;
};

/// The discrete Fourier transform along `dim`. With `n`, the input is first cut or padded with
/// zeros to that length.
WICK_OP(fft, float32)
Tensor fft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
           const FftOptions& options = {});

/// `fft` in two dimensions, whose lengths are `s`.
WICK_OP(fft2, float32)
Tensor fft2(const Tensor& x, const Ints& s = {}, const Ints& dim = {-2, -1},
            const FftOptions& options = {});

/// `fft` in the dimensions `dim`, whose lengths are `s`. The default is all dimensions, or as
/// many of the last ones as `s` has lengths.
WICK_OP(fftn, float32)
Tensor fftn(const Tensor& x, const Ints& s = {}, const Ints& dim = {},
            const FftOptions& options = {});

/// The inverse of `fft`.
WICK_OP(ifft, float32)
Tensor ifft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
            const FftOptions& options = {});

/// `ifft` in two dimensions, whose lengths are `s`.
WICK_OP(ifft2, float32)
Tensor ifft2(const Tensor& x, const Ints& s = {}, const Ints& dim = {-2, -1},
             const FftOptions& options = {});

/// `ifft` in the dimensions `dim`, whose lengths are `s`. The default is all dimensions, or as
/// many of the last ones as `s` has lengths.
WICK_OP(ifftn, float32)
Tensor ifftn(const Tensor& x, const Ints& s = {}, const Ints& dim = {},
             const FftOptions& options = {});

/// `fft` of a real signal. It gives only the first n / 2 + 1 frequencies, as the rest mirror them.
WICK_OP(rfft, float32)
Tensor rfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
            const FftOptions& options = {});

/// `rfft` in two dimensions, whose lengths are `s`. The last of them is the halved one.
WICK_OP(rfft2, float32)
Tensor rfft2(const Tensor& x, const Ints& s = {}, const Ints& dim = {-2, -1},
             const FftOptions& options = {});

/// `rfft` in the dimensions `dim`, whose lengths are `s`. The default is all dimensions, or as
/// many of the last ones as `s` has lengths.
WICK_OP(rfftn, float32)
Tensor rfftn(const Tensor& x, const Ints& s = {}, const Ints& dim = {},
             const FftOptions& options = {});

/// The inverse of `rfft`. `n` is the signal's length, which by default is even.
WICK_OP(irfft, float32)
Tensor irfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
             const FftOptions& options = {});

/// `irfft` in two dimensions, whose lengths are `s`. The last of them is the halved one.
WICK_OP(irfft2, float32)
Tensor irfft2(const Tensor& x, const Ints& s = {}, const Ints& dim = {-2, -1},
              const FftOptions& options = {});

/// `irfft` in the dimensions `dim`, whose lengths are `s`. The default is all dimensions, or as
/// many of the last ones as `s` has lengths.
WICK_OP(irfftn, float32)
Tensor irfftn(const Tensor& x, const Ints& s = {}, const Ints& dim = {},
              const FftOptions& options = {});

/// `fft` of a Hermitian signal, given its first half. The result is real, and has `n` elements.
WICK_OP(hfft, float32)
Tensor hfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
            const FftOptions& options = {});

/// `hfft` in two dimensions, whose lengths are `s`. The last of them is the halved one.
WICK_OP(hfft2, float32)
Tensor hfft2(const Tensor& x, const Ints& s = {}, const Ints& dim = {-2, -1},
             const FftOptions& options = {});

/// `hfft` in the dimensions `dim`, whose lengths are `s`. The default is all dimensions, or as
/// many of the last ones as `s` has lengths.
WICK_OP(hfftn, float32)
Tensor hfftn(const Tensor& x, const Ints& s = {}, const Ints& dim = {},
             const FftOptions& options = {});

/// The inverse of `hfft`.
WICK_OP(ihfft, float32)
Tensor ihfft(const Tensor& x, std::optional<std::int64_t> n = {}, std::int64_t dim = -1,
             const FftOptions& options = {});

/// `ihfft` in two dimensions, whose lengths are `s`. The last of them is the halved one.
WICK_OP(ihfft2, float32)
Tensor ihfft2(const Tensor& x, const Ints& s = {}, const Ints& dim = {-2, -1},
              const FftOptions& options = {});

/// `ihfft` in the dimensions `dim`, whose lengths are `s`. The default is all dimensions, or as
/// many of the last ones as `s` has lengths.
WICK_OP(ihfftn, float32)
Tensor ihfftn(const Tensor& x, const Ints& s = {}, const Ints& dim = {},
              const FftOptions& options = {});

/// Moves the zero frequency to the middle of `dim`, or of every dimension.
WICK_OP(fftshift, keep) Tensor fftshift(const Tensor& x, const Ints& dim = {});

/// The inverse of `fftshift`.
WICK_OP(ifftshift, keep) Tensor ifftshift(const Tensor& x, const Ints& dim = {});

/// The frequency of each element of an `fft` of length `n`.
WICK_OP(fftfreq, keep) Tensor fftfreq(std::int64_t n, const FftfreqOptions& options = {});

/// The frequency of each element of an `rfft` of length `n`.
WICK_OP(rfftfreq, keep) Tensor rfftfreq(std::int64_t n, const FftfreqOptions& options = {});

/// The short-time Fourier transform of [samples] or [N, samples], as the complex [..., frequencies,
/// frames].
WICK_OP(stft, float32)
Tensor stft(const Tensor& x, std::int64_t n_fft, const StftOptions& options = {});

/// The inverse of `stft`, by overlap-add. It is an error if the windows leave a sample uncovered.
WICK_OP(istft, float32)
Tensor istft(const Tensor& x, std::int64_t n_fft, const IstftOptions& options = {});

}  // namespace wick
