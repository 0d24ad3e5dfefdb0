// Whisper's sequential algorithm: each window starts where the last one's final whole segment
// ended.
#include <wick/models/transcriber.hpp>

#include <wick/audio.hpp>
#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/language_models.hpp"
#include "models/families/loading.hpp"
#include "models/serving/conditioned_decoder.hpp"
#include "models/serving/next_logits.hpp"
#include "models/serving/token_stream.hpp"
#include "models/tasks/text_task.hpp"
#include "models/tasks/timestamps.hpp"
#include "models/tasks/transcriber_settings.hpp"

namespace wick::models {
namespace {

using detail::TranscriberSettings;
using std::int64_t;

/// The encoder has a position for every two frames of the spectrogram.
constexpr int64_t kFramesPerPosition = 2;

Tensor mono_at_rate(const Tensor& samples, int64_t from_rate, int64_t to_rate) {
  if (samples.dim() != 1 && (samples.dim() != 2 || samples.size(0) == 0 || samples.size(0) > 64)) {
    fail(ErrorKind::Shape,
         "samples must be [frames] or [channels, frames], with at most 64 channels, not {}",
         samples.shape());
  }
  if (!is_floating_point(samples.dtype()))
    fail(ErrorKind::DType, "samples must be floats from -1 to 1, not {}", samples.dtype());
  Tensor mono = samples.detach().to(Device::cpu(), DType::Float32);
  if (mono.dim() == 2) mono = mono.size(0) == 1 ? mono[0] : mono.mean(0);
  if (!isfinite(mono.sum()).item<bool>()) fail(ErrorKind::Value, "a sample is NaN or infinite");
  return from_rate == to_rate ? mono : audio::resample(mono, from_rate, to_rate);
}

/// Pads the last dimension with zeros, up to `length`.
Tensor padded_to(const Tensor& x, int64_t length) {
  return x.size(-1) < length ? pad(x, {0, length - x.size(-1)}) : x;
}

Tensor spectrogram_of(const Tensor& mono, const TranscriberSettings& settings) {
  return log_mel_spectrogram(padded_to(mono, settings.window_frames * settings.mel.hop_length),
                             settings.mel);
}

/// Returns the likeliest language after the start token, which is left in the cache.
std::string detect_language(const CausalLM& decoder, const TranscriberSettings& settings,
                            KeyValueCache& cache) {
  const Tensor logits = next_logits(decoder, {&settings.start_token, 1}, 1, cache);
  const std::vector<float> scores = logits.to_vector<float>();
  return std::ranges::max_element(settings.languages, {},
                                  [&](const auto& entry) { return scores[entry.second]; })
      ->first;
}

/// Generates the tokens of one window. If `language` is empty, it is detected.
std::vector<int64_t> window_tokens(const Transformer& model, const TranscriberSettings& settings,
                                   const Tensor& window, const TranscribeOptions& options,
                                   std::string& language) {
  const Network& network = Network::of(model);
  ConditionedDecoder decoder(
      network, window.to(model.device(), network.first_weight().dtype()).unsqueeze(0));
  decoder.set_eos_token_ids(settings.generation.eos_token_ids);
  KeyValueCache cache;
  std::vector<int64_t> prompt{settings.start_token};
  if (!settings.languages.empty()) {
    if (language.empty()) language = detect_language(decoder, settings, cache);
    prompt.push_back(settings.languages.at(language));
    prompt.push_back(options.translate || settings.translates ? settings.translate_token
                                                              : settings.transcribe_token);
  }
  // The files' max_length is the context's, or else a limit that would cut speech off.
  const GenerateOptions limits{
      .max_tokens = std::max<int64_t>(decoder.context_length() - std::ssize(prompt), 0),
      .num_beams = options.num_beams};
  Constraints constraints = settings.generation.constraints;
  constraints.rule = TimestampRule{decoder.eos_token_ids().empty() ? 0 : decoder.eos_token_ids()[0],
                                   settings.first_timestamp, settings.max_initial_timestamp};
  return TokenStream(decoder, prompt, settings.generation.with_defaults(limits, std::ssize(prompt)),
                     std::move(constraints), std::move(cache))
      .all();
}

}  // namespace

Transcriber::Transcriber(TextTask task, TranscriberSettings settings)
    : TextTask(std::move(task)),
      settings_(std::make_shared<TranscriberSettings>(std::move(settings))) {}

Transcriber Transcriber::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  const Json config = read_config(folder);
  (void)family_of(config, {FamilyKind::Speech});
  TranscriberSettings settings = TranscriberSettings::read(folder, read_spec(config));
  const Tokenizer tokenizer = Tokenizer::from_pretrained(name, {options.files});
  Transformer model = load_language_model(folder, options);
  settings.generation.eos_token_ids = eos_token_ids_of(model);
  return {TextTask(std::move(model), tokenizer, INT32_MAX), std::move(settings)};
}

Tensor Transcriber::features(const Tensor& samples, int64_t sample_rate) const {
  return spectrogram_of(mono_at_rate(samples, sample_rate, settings_->mel.sampling_rate),
                        *settings_);
}

Transcript Transcriber::transcribe(const std::filesystem::path& file,
                                   const TranscribeOptions& options) const {
  const audio::Sound sound = audio::read_audio(file);
  return transcribe(sound.samples, sound.sample_rate, options);
}

Transcript Transcriber::transcribe(const Tensor& samples, int64_t sample_rate,
                                   const TranscribeOptions& options) const {
  const Inference inference;
  const TranscriberSettings& settings = *settings_;
  const bool only_english = settings.languages.empty();
  if (options.translate && only_english)
    fail(ErrorKind::Value, "this model knows only English, so it cannot translate");
  Transcript transcript;
  transcript.language = options.language ? settings.language_code(*options.language)
                                         : settings.language.value_or(only_english ? "en" : "");
  const Tensor mono = mono_at_rate(samples, sample_rate, settings.mel.sampling_rate);
  const Tensor spectrogram = spectrogram_of(mono, settings);
  const auto seconds = [&](int64_t frame) {
    return static_cast<double>(frame * settings.mel.hop_length) /
           static_cast<double>(settings.mel.sampling_rate);
  };
  // No window starts in the silence that pads a short sound, where the model would invent words.
  for (int64_t seek = 0; seek < mono.size(0) / settings.mel.hop_length;) {
    const int64_t frames = std::min(settings.window_frames, spectrogram.size(1) - seek);
    const Tensor window = padded_to(spectrogram.narrow(1, seek, frames), settings.window_frames);
    const WindowSegments heard =
        split_at_timestamps(window_tokens(model(), settings, window, options, transcript.language),
                            settings.first_timestamp, frames / kFramesPerPosition);
    for (const TimedTokens& segment : heard.segments) {
      transcript.segments.push_back({seconds(seek + segment.start * kFramesPerPosition),
                                     seconds(seek + segment.end * kFramesPerPosition),
                                     tokenizer().decode(segment.text)});
      transcript.text += transcript.segments.back().text;
    }
    const int64_t resume = heard.resume_at.value_or(0) * kFramesPerPosition;
    seek += resume > 0 ? resume : frames;
  }
  return transcript;
}

}  // namespace wick::models
