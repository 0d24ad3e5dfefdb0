// Fourier transforms, window functions and mel filters.
#include <cmath>
#include <numbers>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

/// ONNX ends a signal with an axis of one real number, or of a real and an imaginary part. The
/// numbers go to the CPU, as only it has an FFT.
Tensor as_numbers(const Tensor& x) {
  if (x.size(-1) != 1 && x.size(-1) != 2)
    fail(ErrorKind::Shape, "the last axis of a signal must have 1 or 2 entries: {}", x.shape());
  if (!is_floating_point(x.dtype()))
    fail(ErrorKind::DType, "a signal must hold floats, not {}", x.dtype());
  return (x.size(-1) == 1 ? x.squeeze(-1) : complex(x.select(-1, 0), x.select(-1, 1)))
      .to(Device::cpu());
}

/// The forward transform along the last axis. A one-sided one leaves out the negative frequencies.
Tensor spectrum_of(const Tensor& x, int64_t length, bool onesided) {
  if (onesided && is_complex(x.dtype()))
    fail(ErrorKind::Value, "a one-sided transform takes a real signal");
  return onesided ? rfft(x, length) : fft(x, length);
}

Tensor discrete_fourier_transform(const Call& c) {
  const int64_t rank = c[0].dim();
  check_rank(c[0], 2, kMaxRank, "the input");
  const int64_t axis = wrap_dim(c.integer_or(2, -2), rank);
  if (axis == rank - 1) fail(ErrorKind::Value, "the last axis holds the parts of each number");
  const Tensor x = as_numbers(c[0]).movedim(axis, -1);
  const bool gives_reals = c.flag("inverse") && c.flag("onesided");
  const int64_t length = positive(
      c.integer_or(1, gives_reals ? checked_mul(2, x.size(-1) - 1) : x.size(-1)), "dft_length");
  if (gives_reals) return irfft(x, length).movedim(-1, axis).unsqueeze(-1).to(c[0].device());
  const Tensor y = c.flag("inverse") ? ifft(x, length) : spectrum_of(x, length, c.flag("onesided"));
  return view_as_real(y.movedim(-1, axis)).to(c[0].device());
}

Tensor short_time_fourier_transform(const Call& c) {
  // PyTorch's exporter leaves out the last axis of a real signal.
  check_rank(c[0], 2, 3, "the signal");
  const Tensor x = as_numbers(c[0].dim() == 2 ? c[0].unsqueeze(2) : c[0]);
  const Tensor window = c.optional(2);
  const int64_t length = c.integer_or(3, window.defined() ? window.numel() : x.size(1));
  Tensor frames = x.unfold(1, positive(length, "frame_length"),
                           positive(c.given(1).item<int64_t>(), "frame_step"));
  if (window.defined()) {
    check_count(window.numel(), length, "the window");
    frames = frames * window.flatten().to(Device::cpu());
  }
  const bool onesided = c.flag("onesided", true) && !is_complex(x.dtype());
  return view_as_real(spectrum_of(frames, length, onesided)).to(c[0].device());
}

/// Adding 0 drops the sign of a zero, so a negative real number always has the phase pi.
Tensor phase_of(const Call& c) { return atan2(c[0] + 0.0, c[1] + 0.0); }

constexpr TensorOptions kHostDoubles{DType::Float64, Device::cpu()};

/// a0 - a1 cos(t) + a2 cos(2t), where t makes one turn over the window.
Tensor cosine_window(const Call& c, double a0, double a1, double a2 = 0) {
  const int64_t size = positive(c.given(0).item<int64_t>(), "the size");
  const int64_t period = c.flag("periodic", true) ? size : size - 1;
  const Tensor t = arange(size, kHostDoubles) * (2 * std::numbers::pi) / period;
  return (a0 - a1 * cos(t) + a2 * cos(2 * t)).to(c.dtype("output_datatype", DType::Float32));
}

Tensor hamming_window(const Call& c) {
  return cosine_window(c, c.real("alpha", 0.54), c.real("beta", 0.46));
}

/// Triangles whose corners are rounded down to whole bins, on the HTK mel scale.
Tensor mel_weights(const Call& c) {
  const int64_t bands = positive(c.given(0).item<int64_t>(), "num_mel_bins");
  const int64_t length = positive(c.given(1).item<int64_t>(), "dft_length");
  const int64_t rate = positive(c.given(2).item<int64_t>(), "sample_rate");
  // The scale's constant factor cancels.
  const double lowest = std::log1p(c.scalar(3).real() / 700);
  const double highest = std::log1p(c.scalar(4).real() / 700);
  const int64_t count = checked_add(bands, 2);
  const Tensor hertz =
      700 * expm1(lowest + arange(count, kHostDoubles) * (highest - lowest) / count);
  const Tensor corners = floor(hertz * checked_add(length, 1) / rate);
  const Tensor left = corners.narrow(0, 0, bands);
  const Tensor peak = corners.narrow(0, 1, bands);
  const Tensor right = corners.narrow(0, 2, bands);
  const Tensor bins = arange(length / 2 + 1, kHostDoubles).unsqueeze(1);
  const Tensor slopes =
      where(bins < peak, (bins - left) / (peak - left), (right - bins) / (right - peak));
  return where(bins == peak, 1, relu(slopes)).to(c.dtype("output_datatype", DType::Float32));
}

}  // namespace

#define WICK_OUTPUT_DATATYPE "output_datatype=1|2|3|4|5|6|7|10|11|12|13|16 "

Operators signal_operators() {
  return {
      {"DFT", 3, "inverse onesided", in_float32<discrete_fourier_transform>},
      {"STFT", 4, "onesided", in_float32<short_time_fourier_transform>},
      {"FusedPhase", 2, "", phase_of},
      {"HannWindow", 1, WICK_OUTPUT_DATATYPE "periodic",
       [](const Call& c) { return cosine_window(c, 0.5, 0.5); }},
      {"HammingWindow", 1, WICK_OUTPUT_DATATYPE "alpha beta periodic", hamming_window},
      {"BlackmanWindow", 1, WICK_OUTPUT_DATATYPE "periodic",
       [](const Call& c) { return cosine_window(c, 0.42, 0.5, 0.08); }},
      {"MelWeightMatrix", 5, WICK_OUTPUT_DATATYPE, mel_weights},
  };
}

}  // namespace wick::onnx
