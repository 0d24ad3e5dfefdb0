// The short-time Fourier transform, and its inverse by weighted overlap-add.
#include "autograd/history.hpp"
#include "autograd/primitives.hpp"
#include "ops/dimensions.hpp"
#include "ops/reduction.hpp"
#include "ops/require.hpp"

namespace wick {
namespace {

/// The checked options that cut a signal into frames.
struct Framing {
  Framing(int64_t n_fft, const auto& options, const Tensor& x)
      : hop(options.hop_length.value_or(n_fft / 4)),
        width(options.win_length.value_or(n_fft)),
        margin(options.center ? n_fft / 2 : 0),
        window(options.window),
        norm{options.normalized ? FftNorm::Ortho : FftNorm::Backward} {
    if (n_fft < 1) fail(ErrorKind::Value, "n_fft must be positive, not {}", n_fft);
    if (hop < 1)
      fail(ErrorKind::Value, "hop_length, by default n_fft / 4, must be positive, not {}", hop);
    if (width < 1 || width > n_fft)
      fail(ErrorKind::Value, "win_length must be from 1 to n_fft, {}, not {}", n_fft, width);
    if (window.defined()) check_shape(window, {width}, "the window, by win_length or n_fft,");
    if (width == n_fft) return;
    if (!window.defined()) window = ones({width}, {real_dtype(x.dtype()), x.device()});
    const int64_t before = (n_fft - width) / 2;
    window = pad(window, {before, n_fft - width - before});
  }

  int64_t hop;
  int64_t width;
  /// The padding at each end of the signal.
  int64_t margin;
  /// It has n_fft elements, or is undefined if they would all be 1.
  Tensor window;
  FftOptions norm;
};

/// Adds up the frames [N, count, size], placed `hop` apart. That is the adjoint of `unfold`.
Tensor overlap_add(const Tensor& frames, int64_t hop) {
  const int64_t length = checked_add(frames.size(2), checked_mul(hop, frames.size(1) - 1));
  const Layout signals{{frames.size(0), length}, {length, 1}};
  const Layout unfolded{frames.shape(), {length, hop, 1}};
  return autograd::gradient_of_base(frames, {signals, frames.dtype()}, {unfolded, frames.dtype()});
}

/// Turns the spectra [N, count, frequencies] back into frames of `n_fft` samples.
Tensor frames_of_spectra(const Tensor& spectra, int64_t n_fft, const IstftOptions& options,
                         const FftOptions& norm) {
  const bool onesided = options.onesided.value_or(spectra.size(2) != n_fft);
  if (const int64_t expected = onesided ? n_fft / 2 + 1 : n_fft; spectra.size(2) != expected) {
    fail(ErrorKind::Shape, "a {} spectrum with an n_fft of {} has {} frequencies, not {}",
         onesided ? "one-sided" : "two-sided", n_fft, expected, spectra.size(2));
  }
  if (options.return_complex) {
    if (onesided) fail(ErrorKind::Value, "a complex signal needs a two-sided spectrum");
    return ifft(spectra, n_fft, -1, norm);
  }
  if (options.window.defined() && is_complex(options.window.dtype()))
    fail(ErrorKind::DType, "a complex window gives a complex signal: set return_complex");
  return irfft(spectra, n_fft, -1, norm);
}

}  // namespace

Tensor stft(const Tensor& x, int64_t n_fft, const StftOptions& options) {
  const Op op("stft");
  WICK_AUTOCAST(stft, x, n_fft, options);
  if (x.dim() != 1 && x.dim() != 2)
    fail(ErrorKind::Shape, "the signal must be [samples] or [N, samples], not {}", x.shape());
  check_floating_or_complex(x);
  const auto [hop, width, margin, window, norm] = Framing(n_fft, options, x);
  const Tensor signal = margin > 0 ? pad(x, {margin, margin}, {options.pad_mode}) : x;
  Tensor frames = unfold(signal, -1, n_fft, hop);
  if (window.defined()) frames = frames * window;
  const bool is_real = !is_complex(frames.dtype());
  if (!options.onesided.value_or(is_real)) return mT(fft(frames, n_fft, -1, norm));
  if (!is_real) fail(ErrorKind::Value, "a one-sided spectrum needs a real signal and window");
  return mT(rfft(frames, n_fft, -1, norm));
}

Tensor istft(const Tensor& x, int64_t n_fft, const IstftOptions& options) {
  const Op op("istft");
  WICK_AUTOCAST(istft, x, n_fft, options);
  if ((x.dim() != 2 && x.dim() != 3) || x.size(-1) == 0) {
    fail(ErrorKind::Shape, "the input must be [frequencies, frames] or a batch of them, not {}",
         x.shape());
  }
  if (!is_complex(x.dtype()))
    fail(ErrorKind::DType, "the input must be complex, as stft gives it, not {}", x.dtype());
  if (options.length.value_or(0) < 0)
    fail(ErrorKind::Value, "the length cannot be negative, as {} is", *options.length);
  const auto [hop, width, margin, window, norm] = Framing(n_fft, options, x);
  if (hop > width)
    fail(ErrorKind::Value, "a hop of {} leaves gaps between windows of {}", hop, width);
  const Tensor frames = frames_of_spectra(mT(raised_to_rank(x, 3)), n_fft, options, norm);
  const Tensor sums = overlap_add(window.defined() ? frames * window : frames, hop);
  const Tensor weights =
      window.defined() ? square(window) : ones({n_fft}, {real_dtype(x.dtype()), x.device()});
  const int64_t length = options.length.value_or(sums.size(1) - 2 * margin);
  const int64_t kept = std::min(length, sums.size(1) - margin);
  const Tensor envelope =
      narrow(overlap_add(expand(weights, {1, x.size(-1), n_fft}), hop), 1, margin, kept);
  // This is PyTorch's bound for the condition of nonzero overlap-add, or NOLA.
  constexpr double kLeastEnvelope = 1e-11;
  require_all(abs(detach(envelope)) >= kLeastEnvelope,
              "the windows leave a sample uncovered: shorten the hop, or set center");
  Tensor y = narrow(sums, 1, margin, kept) / envelope;
  if (kept < length) y = pad(y, {0, length - kept});
  return x.dim() == 2 ? squeeze(y, 0) : y;
}

}  // namespace wick
