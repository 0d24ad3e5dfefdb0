#include "embed.hpp"

#include <wick/models/embedder.hpp>
#include <wick/text.hpp>

#include <array>
#include <deque>
#include <iostream>
#include <span>
#include <utility>

#include "format.hpp"
#include "json_text.hpp"
#include "os/console.hpp"
#include "pretrained.hpp"

namespace wick::cli {
namespace {

/// Prints vectors as they come: a line of numbers for each, or one JSON list of them all.
class VectorPrinter {
 public:
  explicit VectorPrinter(bool json) : json_(json) {}

  void print(const Tensor& vectors) {
    const std::vector<float> numbers = vectors.to_vector<float>();
    const std::size_t width = vectors.size(1);
    for (std::size_t first = 0; first < numbers.size(); first += width, started_ = true) {
      const std::span row = std::span(numbers).subspan(first, width);
      if (json_) {
        std::cout << (started_ ? ",\n " : "[") << json_array(row, json_number<float>);
      } else {
        std::cout << join(row, [](float number) { return text("{}", number); }, " ") << '\n';
      }
    }
    if (!std::cout.flush()) fail(ErrorKind::Io, "cannot write to standard output");
  }

  void finish() const {
    if (json_) std::cout << (started_ ? "]\n" : "[]\n");
  }

 private:
  bool json_;
  bool started_ = false;
};

/// The lines of standard input, which end in LF, CR LF or CR.
class LineReader {
 public:
  /// Waits for one line, then takes more until the input pauses. It is empty at the end of the
  /// input.
  std::vector<std::string> next_batch() {
    // This many lines can be sorted by length into batches that need little padding.
    constexpr std::size_t kMaxLines = 1024;
    // This lets a busy writer refill the pipe, and is shorter than the model takes for one text.
    constexpr int kPauseMilliseconds = 2;
    while (!ended_ && lines_.size() < kMaxLines &&
           wait_for_input(lines_.empty() ? -1 : kPauseMilliseconds))
      read_more();
    std::vector<std::string> batch;
    for (; !lines_.empty() && batch.size() < kMaxLines; lines_.pop_front())
      batch.push_back(checked(std::move(lines_.front())));
    return batch;
  }

 private:
  void read_more() {
    std::array<char, 1 << 16> bytes{};
    const std::optional<std::size_t> count = read_input(bytes);
    if (!count) return;
    for (const char byte : std::span(bytes).first(*count)) {
      const bool after_return = std::exchange(after_return_, byte == '\r');
      if (byte != '\n' && byte != '\r') {
        unfinished_ += byte;
      } else if (byte == '\r' || !after_return) {
        lines_.push_back(std::exchange(unfinished_, {}));
      }
    }
    ended_ = *count == 0;
    if (ended_ && !unfinished_.empty()) lines_.push_back(std::exchange(unfinished_, {}));
  }

  std::string checked(std::string line) {
    if (++count_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.find('\0') != std::string::npos) {
      fail(ErrorKind::Format,
           "line {} of standard input has zero bytes, as UTF-16 does: it must be UTF-8", count_);
    }
    if (valid_utf8_length(line) < line.size())
      fail(ErrorKind::Format, "line {} of standard input is not UTF-8", count_);
    return line;
  }

  std::deque<std::string> lines_;
  std::string unfinished_;
  std::int64_t count_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
};

/// The library would name a text by its index in a batch, which means nothing to a user.
void check_length(const models::Embedder& embedder, const EmbedSettings& settings,
                  std::string_view given, const std::string& name) {
  if (settings.embedding.long_texts != models::LongTexts::Refuse) return;
  if (valid_utf8_length(given) < given.size()) fail(ErrorKind::Format, "{} is not UTF-8", name);
  const std::int64_t tokens = embedder.count_tokens(given);
  if (tokens <= embedder.max_seq_length()) return;
  fail(ErrorKind::Value,
       "{} has {} tokens, but the model reads at most {}: split it, or give --long-texts truncate "
       "or --long-texts average",
       name, tokens, embedder.max_seq_length());
}

}  // namespace

void embed(const EmbedSettings& settings) {
  prepare_model(settings.model);
  const auto embedder =
      models::Embedder::from_pretrained(settings.model, settings.pretrained, settings.embedding);
  VectorPrinter printer(settings.json);
  std::int64_t number = 0;
  if (settings.texts.empty()) {
    LineReader input;
    for (auto lines = input.next_batch(); !lines.empty(); lines = input.next_batch()) {
      for (const std::string& line : lines)
        check_length(embedder, settings, line, text("line {} of standard input", ++number));
      printer.print(embedder.embed(lines));
    }
  } else {
    for (const std::string& given : settings.texts)
      check_length(embedder, settings, given, text("text {}", ++number));
    printer.print(embedder.embed(settings.texts));
  }
  printer.finish();
}

}  // namespace wick::cli
