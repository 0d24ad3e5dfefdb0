#include "models/tasks/transcriber_settings.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "models/hub/processor_config.hpp"

namespace wick::detail {
namespace {

using models::Json;
using std::int64_t;

/// Fine-tuned models' files give their language by its English name.
constexpr std::string_view kLanguageNames =
    ",afrikaans=af,albanian=sq,amharic=am,arabic=ar,armenian=hy,assamese=as,azerbaijani=az,"
    "bashkir=ba,basque=eu,belarusian=be,bengali=bn,bosnian=bs,breton=br,bulgarian=bg,burmese=my,"
    "cantonese=yue,castilian=es,catalan=ca,chinese=zh,croatian=hr,czech=cs,danish=da,dutch=nl,"
    "english=en,estonian=et,faroese=fo,finnish=fi,flemish=nl,french=fr,galician=gl,georgian=ka,"
    "german=de,greek=el,gujarati=gu,haitian=ht,haitian creole=ht,hausa=ha,hawaiian=haw,hebrew=he,"
    "hindi=hi,hungarian=hu,icelandic=is,indonesian=id,italian=it,japanese=ja,javanese=jw,"
    "kannada=kn,kazakh=kk,khmer=km,korean=ko,lao=lo,latin=la,latvian=lv,letzeburgesch=lb,"
    "lingala=ln,lithuanian=lt,luxembourgish=lb,macedonian=mk,malagasy=mg,malay=ms,malayalam=ml,"
    "maltese=mt,mandarin=zh,maori=mi,marathi=mr,moldavian=ro,moldovan=ro,mongolian=mn,myanmar=my,"
    "nepali=ne,norwegian=no,nynorsk=nn,occitan=oc,panjabi=pa,pashto=ps,persian=fa,polish=pl,"
    "portuguese=pt,punjabi=pa,pushto=ps,romanian=ro,russian=ru,sanskrit=sa,serbian=sr,shona=sn,"
    "sindhi=sd,sinhala=si,sinhalese=si,slovak=sk,slovenian=sl,somali=so,spanish=es,sundanese=su,"
    "swahili=sw,swedish=sv,tagalog=tl,tajik=tg,tamil=ta,tatar=tt,telugu=te,thai=th,tibetan=bo,"
    "turkish=tr,turkmen=tk,ukrainian=uk,urdu=ur,uzbek=uz,valencian=ca,vietnamese=vi,welsh=cy,"
    "yiddish=yi,yoruba=yo,";

models::MelSettings read_mel(const Json& json, const models::Spec& spec) {
  json["feature_extractor_type"].allow_only({R"("WhisperFeatureExtractor")"});
  for (const char* key : {"dither", "padding_value"}) json[key].allow_only({"0"});
  json["do_normalize"].allow_only({"false"});
  json["padding_side"].allow_only({R"("right")"});
  const models::MelSettings mel{.feature_size = json["feature_size"].count(1 << 10, 80),
                                .sampling_rate = json["sampling_rate"].count(1 << 20, 16000),
                                .n_fft = json["n_fft"].count(1 << 14, 400),
                                .hop_length = json["hop_length"].count(1 << 14, 160)};
  if (const int64_t bins = std::get<models::SoundInputSpec>(spec.stack.input).bins;
      mel.feature_size != bins)
    json["feature_size"].refuse(text("but the model takes {} bins", bins));
  // Published models have 100 frames a second, of 2.5 hops each. These limits bound a sound's work.
  if (mel.sampling_rate > 1000 * mel.hop_length || mel.n_fft > 16 * mel.hop_length)
    json["hop_length"].refuse("but it must be at least a millisecond, and a sixteenth of n_fft");
  return mel;
}

void read_languages(const Json& json, const Json& model, int64_t vocab_size,
                    TranscriberSettings& settings) {
  if (!json["is_multilingual"].boolean(json["lang_to_id"].size() > 0)) return;
  json["lang_to_id"].each_member([&](const std::string& token, const Json& id) {
    if (token.size() < 5 || !token.starts_with("<|") || !token.ends_with("|>"))
      id.refuse(R"(but its key must be a token such as "<|en|>")");
    settings.languages[token.substr(2, token.size() - 4)] = id.count(vocab_size - 1);
  });
  if (settings.languages.empty())
    json["lang_to_id"].refuse("but a multilingual model needs its languages");
  settings.transcribe_token = json["task_to_id"]["transcribe"].count(vocab_size - 1);
  settings.translate_token = json["task_to_id"]["translate"].count(vocab_size - 1);
  json["task"].allow_only({R"("transcribe")", R"("translate")"});
  settings.translates = json["task"].string("") == "translate";
  if (!json["language"].is_null())
    settings.language = settings.language_code(json["language"].view());
  if (!json["language"].is_null() || !json["task"].is_null()) return;

  // Older files give both as pairs of a place in the prompt and a token, or null.
  const Json forced = json["forced_decoder_ids"];
  for (const Json& pair : (forced.is_null() ? model["forced_decoder_ids"] : forced).items()) {
    const int64_t token = pair.at(1).integer(-1);
    settings.translates |= token == settings.translate_token;
    for (const auto& [code, id] : settings.languages) {
      if (id == token) settings.language = code;
    }
  }
}

}  // namespace

TranscriberSettings TranscriberSettings::read(const models::ModelFolder& folder,
                                              const models::Spec& spec) {
  const Json json = folder.json("generation_config.json");
  for (const char* key :
       {"no_speech_threshold", "logprob_threshold", "compression_ratio_threshold"})
    json[key].allow_only({});
  json["condition_on_prev_tokens"].allow_only({"false"});
  const int64_t vocab_size = spec.last_stack().tokens()->vocab_size;
  TranscriberSettings settings;
  settings.mel = read_mel(models::processor_config(folder, "feature_extractor"), spec);
  settings.window_frames = 2 * spec.stack.max_length;
  settings.generation = GenerationConfig::read(folder);
  settings.start_token =
      settings.generation.decoder_start_token_id.value_or(spec.decoder_start_id.value_or(0));
  settings.first_timestamp = json["no_timestamps_token_id"].count(vocab_size - 2) + 1;
  if (const Json last = json["max_initial_timestamp_index"]; !last.is_null())
    settings.max_initial_timestamp = std::clamp<int64_t>(last.integer(), 0, vocab_size);
  read_languages(json, folder.json("config.json"), vocab_size, settings);
  return settings;
}

std::string TranscriberSettings::language_code(std::string_view language) const {
  if (language.starts_with("<|") && language.ends_with("|>"))
    language = language.substr(2, language.size() - 4);
  std::string code(language);
  std::ranges::transform(code, code.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c | ' ') : c;
  });
  if (const std::size_t at = kLanguageNames.find(',' + code + '='); at != std::string_view::npos) {
    const std::string_view rest = kLanguageNames.substr(at + code.size() + 2);
    code = rest.substr(0, rest.find(','));
  }
  if (languages.contains(code) || (languages.empty() && code == "en")) return code;
  std::string known;
  for (const auto& entry : languages) known += (known.empty() ? "" : ", ") + entry.first;
  fail(ErrorKind::Value, R"(the model lacks the language "{}": it has {})", language,
       known.empty() ? "only en" : known);
}

}  // namespace wick::detail
