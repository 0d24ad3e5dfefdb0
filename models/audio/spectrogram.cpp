// A short-time Fourier transform with a periodic Hann window and reflected ends, whose power goes
// through Slaney's mel filters.
#include "models/audio/spectrogram.hpp"

#include <wick/autocast.hpp>
#include <wick/autograd.hpp>
#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/fail.hpp"
#include "base/thread_state.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// Whisper's filters end here at any sampling rate.
constexpr double kHighestHertz = 8000;
/// The windowed samples in one piece. With its spectra, a piece then takes about 4 MB.
constexpr int64_t kPieceSamples = 1 << 18;

// Slaney's scale is linear up to 1000 Hz, which is 15 mels. Above that, 27 mels multiply the
// frequency by 6.4.
double mels_at(double hertz) {
  return hertz < 1000 ? hertz * 15 / 1000 : 15 + 27 * std::log(hertz / 1000) / std::log(6.4);
}

double hertz_at(double mels) {
  return mels < 15 ? mels * 1000 / 15 : 1000 * std::pow(6.4, (mels - 15) / 27);
}

/// [feature_size, frequencies]. Each filter is a triangle with an area of 1.
Tensor mel_filters(const MelSettings& settings) {
  const int64_t last_bin = settings.n_fft / 2;
  const int64_t nyquist = settings.sampling_rate / 2;
  const double spacing = mels_at(kHighestHertz) / static_cast<double>(settings.feature_size + 1);
  std::vector<float> weights;
  for (int64_t filter = 0; filter < settings.feature_size; ++filter) {
    const auto corner = [&](int64_t i) {
      return hertz_at(spacing * static_cast<double>(filter + i));
    };
    const double low = corner(0);
    const double peak = corner(1);
    const double high = corner(2);
    for (int64_t bin = 0; bin <= last_bin; ++bin) {
      const double hertz = static_cast<double>(bin * nyquist) / static_cast<double>(last_bin);
      const double height = std::min((hertz - low) / (peak - low), (high - hertz) / (high - peak));
      weights.push_back(static_cast<float>(std::max(height, 0.0) * 2 / (high - low)));
    }
  }
  return tensor(weights, {.device = Device::cpu()}).view({settings.feature_size, last_bin + 1});
}

/// The samples from `begin` to before `end`, where the sound is mirrored about its first and last
/// samples as often as that takes.
Tensor mirrored_range(const Tensor& samples, int64_t begin, int64_t end) {
  const int64_t count = samples.size(0);
  const int64_t period = std::max<int64_t>(2 * (count - 1), 1);
  const auto outside = [&](int64_t from, int64_t to) {
    std::vector<int64_t> places;
    for (int64_t i = from; i < to; ++i)
      places.push_back(std::min(std::abs(i) % period, period - std::abs(i) % period));
    return index_select(samples, 0, tensor(places, {.device = Device::cpu()}));
  };
  const int64_t first = std::max<int64_t>(begin, 0);
  const Tensor inside = narrow(samples, 0, first, std::min(end, count) - first);
  return begin >= 0 && end <= count ? inside
                                    : cat({outside(begin, 0), inside, outside(count, end)});
}

void check_mel_inputs(const Tensor& samples, const MelSettings& settings) {
  if (samples.dim() != 1)
    fail(ErrorKind::Shape, "the samples must be [frames], not {}", samples.shape());
  if (samples.dtype() != DType::Float32)
    fail(ErrorKind::DType, "the samples must be float32, not {}", samples.dtype());
  if (!samples.device().is_cpu())
    fail(ErrorKind::Device, "the samples must be on the CPU, not on {}", samples.device());
  const auto check = [](const char* name, int64_t value, int64_t least, int64_t most) {
    if (value < least || value > most)
      fail(ErrorKind::Value, "{} must be from {} to {}, not {}", name, least, most, value);
  };
  check("feature_size", settings.feature_size, 1, 1 << 10);
  check("sampling_rate", settings.sampling_rate, 2, 1 << 24);
  check("n_fft", settings.n_fft, 2, 1 << 16);
  check("hop_length", settings.hop_length, 1, 1 << 24);
}

}  // namespace

Tensor log_mel_spectrogram(const Tensor& samples, const MelSettings& settings) {
  const Op op("log_mel_spectrogram");
  check_mel_inputs(samples, settings);
  const NoGrad no_grad;
  const Autocast full_precision(DeviceType::CPU, {.enabled = false});
  const auto [features, rate, n_fft, hop] = settings;
  const int64_t frames = samples.size(0) / hop;
  Tensor result = empty({features, frames}, {DType::Float32, Device::cpu()});
  if (frames == 0) return result;

  const Tensor filters = mel_filters(settings);
  const Tensor window = hann_window(n_fft, {.device = Device::cpu()});
  const int64_t piece = kPieceSamples / n_fft;
  for (int64_t first = 0; first < frames; first += piece) {
    const int64_t count = std::min(piece, frames - first);
    const int64_t begin = first * hop - n_fft / 2;
    const Tensor sound = mirrored_range(samples, begin, begin + (count - 1) * hop + n_fft);
    const Tensor squares = square_(view_as_real(rfft(unfold(sound, 0, n_fft, hop) * window)));
    const Tensor power = select(squares, 2, 0) + select(squares, 2, 1);
    narrow(result, 1, first, count).copy_(log10_(clamp_min_(matmul(filters, power.t()), 1e-10)));
  }
  const auto loudest = max(result).item<double>();
  if (!std::isfinite(loudest))
    fail(ErrorKind::Value, "the samples have values that are not finite, or are far too large");
  // Whisper keeps the 80 dB below the loudest, and maps them to about -1 to 1.
  return div_(add_(clamp_min_(result, loudest - 8), 4), 4);
}

}  // namespace wick::models
