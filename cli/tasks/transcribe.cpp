#include <wick/audio.hpp>

#include <cmath>

#include "format.hpp"
#include "json_text.hpp"
#include "printable.hpp"
#include "tasks/inputs.hpp"
#include "tasks/loading.hpp"

namespace wick::cli {
namespace {

std::string transcript_as_json(const std::string& file, const models::Transcript& transcript) {
  const auto to_json = [](const models::TranscriptSegment& segment) {
    return json_object({{"start", json_number(segment.start)},
                        {"end", json_number(segment.end)},
                        {"text", in_quotes(segment.text)}});
  };
  return json_object({{"file", in_quotes(file)},
                      {"text", in_quotes(transcript.text)},
                      {"language", in_quotes(transcript.language)},
                      {"segments", json_array(transcript.segments, to_json)}});
}

/// Such as "12:03.50".
std::string minutes_and_seconds(double seconds) {
  const std::int64_t hundredths = std::llround(100 * seconds);
  return text("{}:{:02}.{:02}", hundredths / 6000, hundredths / 100 % 60, hundredths % 100);
}

std::string transcript_as_lines(const std::string& file, const models::Transcript& transcript) {
  std::string lines = without_controls(file) + '\n';
  for (const models::TranscriptSegment& segment : transcript.segments) {
    std::string said = without_controls(segment.text);
    said.erase(0, said.find_first_not_of(' '));
    lines += text("{:>9} - {}  {}\n", minutes_and_seconds(segment.start),
                  minutes_and_seconds(segment.end), said);
  }
  return lines;
}

}  // namespace

void transcribe(const TranscribeSettings& settings) {
  prepare_task(settings);
  const auto transcriber = load_task<models::Transcriber>(settings);
  Results results(settings.json);
  audio::Sound sound;
  for_each_file(
      settings.inputs, "sound files", results,
      [&](const std::string& file) { sound = audio::read_audio(file); },
      [&](const std::string& file) {
        results.add((settings.json ? transcript_as_json : transcript_as_lines)(
            file, transcriber.transcribe(sound.samples, sound.sample_rate, settings.options)));
      });
}

}  // namespace wick::cli
