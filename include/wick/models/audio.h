/* Part of models.h: audio files and resampling. Each function matches the C++ function of the same
 * name. */
#ifndef WICK_MODELS_AUDIO_H
#define WICK_MODELS_AUDIO_H

#include <wick/wick.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads a WAV or FLAC file. The samples are float32 [channels, frames], and full scale is 1. */
WICK_API wick_error* wick_read_audio(const char* path, wick_tensor* samples, int64_t* sample_rate);
WICK_API wick_error* wick_decode_audio(const uint8_t* bytes, int64_t count, wick_tensor* samples,
                                       int64_t* sample_rate);

/* Changes the sample rate of floats of [..., frames]. */
WICK_API wick_error* wick_resample_audio(wick_tensor samples, int64_t orig_freq, int64_t new_freq,
                                         wick_tensor* result);

#ifdef __cplusplus
}
#endif

#endif
