// The C functions for audio files and resampling.
#include <wick/models/audio.h>
#include <wick/audio.hpp>

#include "capi/arguments.hpp"
#include "capi/scopes.hpp"

using namespace wick;
using namespace wick::capi;

namespace {

wick_error* hand_over_sound(wick_tensor* samples, int64_t* sample_rate, const auto& read) {
  return guard(nullptr, samples, [&] {
    int64_t& rate = required(sample_rate, "the sample rate");
    const audio::Sound sound = read();
    rate = sound.sample_rate;
    return new_tensor(sound.samples);
  });
}

}  // namespace

wick_error* wick_read_audio(const char* path, wick_tensor* samples, int64_t* sample_rate) {
  return hand_over_sound(samples, sample_rate,
                         [&] { return audio::read_audio(required_text(path, "the path")); });
}

wick_error* wick_decode_audio(const uint8_t* bytes, int64_t count, wick_tensor* samples,
                              int64_t* sample_rate) {
  return hand_over_sound(samples, sample_rate, [&] {
    return audio::decode_audio(std::as_bytes(checked_list(bytes, count)));
  });
}

wick_error* wick_resample_audio(wick_tensor samples, int64_t orig_freq, int64_t new_freq,
                                wick_tensor* result) {
  return guard(nullptr, result, [&] {
    return new_tensor(audio::resample(tensor_at(samples), orig_freq, new_freq));
  });
}
