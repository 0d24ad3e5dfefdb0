// Band-limited resampling with a polyphase filter bank, whose filter is a Kaiser-windowed sinc.
#include <wick/audio.hpp>
#include <wick/ops/creation.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "base/fail.hpp"
#include "base/sizes.hpp"
#include "base/thread_state.hpp"

namespace wick::audio {
namespace {

using std::int64_t;

// These three make the filter that resampy and torchaudio's manual call kaiser_best.
constexpr double kZeroCrossings = 64;
constexpr double kRolloff = 0.9475937167399596;
constexpr double kKaiserBeta = 14.769656459379492;

/// With this many phases between two zero crossings, interpolating between them errs by 1e-6.
constexpr double kPhasesPerCrossing = 1024;
/// It bounds the filter's length, and what a file that claims a tiny rate can be blown up to.
constexpr int64_t kMostRateRatio = 256;
constexpr int64_t kMostRate = int64_t{1} << 32;
/// A dot product keeps this many sums, so that the compiler can vectorise it.
constexpr int64_t kPartialSums = 16;

/// The modified Bessel function I0, by its power series. libc++ has no std::cyl_bessel_i.
double bessel_i0(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > 1e-10 * sum; ++k) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

/// `t` counts zero crossings from the centre.
double windowed_sinc(double t) {
  static const double peak = bessel_i0(kKaiserBeta);
  const double edge = t / kZeroCrossings;
  if (std::abs(edge) >= 1) return 0;
  const double sinc = t == 0 ? 1 : std::sin(std::numbers::pi * t) / (std::numbers::pi * t);
  return sinc * bessel_i0(kKaiserBeta * std::sqrt(1 - edge * edge)) / peak;
}

float dot_product(const float* a, const float* b, int64_t count) {
  std::array<float, kPartialSums> sums{};
  for (int64_t i = 0; i < count; i += kPartialSums) {
#pragma GCC unroll 16
    for (int64_t lane = 0; lane < kPartialSums; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

/// Makes `up` outputs of each `down` inputs. Output n lies at input n * down / up, and the fraction
/// of that position selects the filter's phase.
class PolyphaseFilter {
 public:
  PolyphaseFilter(int64_t down, int64_t up) : down_(down), up_(up) {
    const double cutoff =
        kRolloff * std::min(1.0, static_cast<double>(up) / static_cast<double>(down));
    taps_ =
        static_cast<int64_t>(std::ceil(2 * kZeroCrossings / cutoff / kPartialSums)) * kPartialSums;
    // The usual rates have few phases. Rates with no large common factor have too many to store.
    phases_ = std::min(up, static_cast<int64_t>(kPhasesPerCrossing * cutoff) + 1);
    weights_.reserve((phases_ + 1) * taps_);
    for (int64_t phase = 0; phase <= phases_; ++phase) {
      const double centre = static_cast<double>(taps_before()) +
                            static_cast<double>(phase) / static_cast<double>(phases_);
      for (int64_t tap = 0; tap < taps_; ++tap) {
        weights_.push_back(static_cast<float>(
            cutoff * windowed_sinc(cutoff * (static_cast<double>(tap) - centre))));
      }
    }
  }

  void apply(std::span<const float> input, std::span<float> output) const {
    std::vector<float> padded(taps_);
    int64_t whole = 0;
    int64_t remainder = 0;
    for (std::size_t n = 0; n < output.size(); ++n) {
      if (n % 1024 == 0) check_cancellation();
      const float* window = window_at(input, whole - taps_before(), padded);
      const float* weights = &weights_[remainder * phases_ / up_ * taps_];
      output[n] = dot_product(window, weights, taps_);
      if (const int64_t between = remainder * phases_ % up_; between != 0) {
        const float share = static_cast<float>(between) / static_cast<float>(up_);
        output[n] += share * (dot_product(window, weights + taps_, taps_) - output[n]);
      }
      whole += (remainder + down_) / up_;
      remainder = (remainder + down_) % up_;
    }
  }

 private:
  [[nodiscard]] int64_t taps_before() const { return taps_ / 2 - 1; }

  /// The inputs from `first` on. Near either end they are copied into `padded`, among zeros.
  const float* window_at(std::span<const float> input, int64_t first,
                         std::span<float> padded) const {
    if (first >= 0 && first + taps_ <= std::ssize(input)) return &input[first];
    for (int64_t tap = 0; tap < taps_; ++tap)
      padded[tap] = first + tap >= 0 && first + tap < std::ssize(input) ? input[first + tap] : 0;
    return padded.data();
  }

  int64_t down_;
  int64_t up_;
  int64_t taps_;
  int64_t phases_;
  /// [phases + 1, taps]. The last row is there to interpolate towards.
  std::vector<float> weights_;
};

void check_resampling(const Tensor& samples, int64_t orig_freq, int64_t new_freq) {
  if (!is_floating_point(samples.dtype()))
    fail(ErrorKind::DType, "the samples must be floats, not {}", samples.dtype());
  if (samples.dim() == 0) fail(ErrorKind::Shape, "the samples must be [..., frames], not a scalar");
  if (samples.requires_grad() && thread_state().grad_enabled)
    fail(ErrorKind::Autograd, "it has no gradient: detach the samples first");
  const auto [low, high] = std::minmax(orig_freq, new_freq);
  if (low < 1 || high > kMostRate || high > low * kMostRateRatio) {
    fail(ErrorKind::Value,
         "cannot go from {} Hz to {} Hz: the rates must be from 1 to {}, and within a factor of {}",
         orig_freq, new_freq, kMostRate, kMostRateRatio);
  }
}

}  // namespace

Tensor resample(const Tensor& samples, int64_t orig_freq, int64_t new_freq) {
  const Op op("resample");
  check_resampling(samples, orig_freq, new_freq);
  if (orig_freq == new_freq) return samples;
  const int64_t down = orig_freq / std::gcd(orig_freq, new_freq);
  const int64_t up = new_freq / std::gcd(orig_freq, new_freq);
  const int64_t frames = samples.size(-1);
  // This is ceil(frames * up / down), in a form that does not overflow.
  const auto last_part = (static_cast<std::uint64_t>(frames % down) * up + down - 1) / down;
  const int64_t new_frames = checked_mul(frames / down, up) + static_cast<int64_t>(last_part);

  Shape shape = samples.shape();
  shape.back() = new_frames;
  Tensor result = empty(shape, {DType::Float32, Device::cpu()});
  const Tensor input = samples.to(Device::cpu()).to(DType::Float32).contiguous();
  const PolyphaseFilter filter(down, up);
  for (int64_t row = 0; row * frames < input.numel(); ++row) {
    filter.apply(std::span(input.const_data_ptr<float>() + row * frames, frames),
                 std::span(result.data_ptr<float>() + row * new_frames, new_frames));
  }
  return result.to(samples.dtype()).to(samples.device());
}

}  // namespace wick::audio
