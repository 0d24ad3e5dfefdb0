#include "embed.hpp"

#include <wick/models/embedder.hpp>

#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "base/fail.hpp"
#include "json_text.hpp"
#include "models/tokenizer/utf8.hpp"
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
      std::string line;
      for (std::size_t i = 0; i < width; ++i) {
        if (i > 0) line += json_ ? ", " : " ";
        line += json_ ? json_number(numbers[first + i]) : text("{}", numbers[first + i]);
      }
      std::cout << (json_ ? text("{}[{}]", started_ ? ",\n " : "[", line) : line + '\n');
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
  /// None at the end of the input.
  std::vector<std::string> next_batch() {
    // Enough to sort into even batches. Someone who types is answered at once.
    const std::size_t most = isatty(STDIN_FILENO) != 0 ? 1 : 1024;
    std::vector<std::string> lines;
    for (std::string line; lines.size() < most && read(line);) {
      if (++count_ == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
      if (line.find('\0') != std::string::npos) {
        fail(ErrorKind::Format,
             "line {} of standard input has zero bytes, as UTF-16 does: it must be UTF-8", count_);
      }
      if (models::valid_length(line) < line.size())
        fail(ErrorKind::Format, "line {} of standard input is not UTF-8", count_);
      lines.push_back(line);
    }
    if (std::ferror(stdin) != 0) fail(ErrorKind::Io, "cannot read standard input");
    return lines;
  }

 private:
  bool read(std::string& line) {
    line.clear();
    int byte = std::getchar();
    if (after_return_ && byte == '\n') byte = std::getchar();
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = std::getchar())
      line += static_cast<char>(byte);
    after_return_ = byte == '\r';
    return byte != EOF || !line.empty();
  }

  std::int64_t count_ = 0;
  bool after_return_ = false;
};

}  // namespace

void embed(const EmbedSettings& settings) {
  refuse_trained_folder(settings.model);
  const auto embedder = models::Embedder::from_pretrained(settings.model, settings.pretrained);
  VectorPrinter printer(settings.json);
  if (settings.texts.empty()) {
    LineReader input;
    for (auto lines = input.next_batch(); !lines.empty(); lines = input.next_batch())
      printer.print(embedder.embed(lines));
  } else {
    printer.print(embedder.embed(settings.texts));
  }
  printer.finish();
}

}  // namespace wick::cli
