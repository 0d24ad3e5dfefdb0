#include "tasks/lines.hpp"

#include <wick/file.hpp>
#include <wick/text.hpp>

#include <optional>
#include <utility>

#include "format.hpp"
#include "os/console.hpp"

namespace wick::cli {
namespace {

/// Returns the bytes that standard input has, which are none at its end.
std::string read_some_input() {
  std::string bytes(1 << 16, '\0');
  std::optional<std::size_t> count;
  while (!count) {
    if (wait_for_input(-1)) count = read_input(bytes);
  }
  bytes.resize(*count);
  return bytes;
}

}  // namespace

void check_is_text(std::string_view given, std::string_view name) {
  if (given.find('\0') != std::string_view::npos)
    fail(ErrorKind::Format, "{} has zero bytes, as UTF-16 does: it must be UTF-8", name);
  if (valid_utf8_length(given) < given.size()) fail(ErrorKind::Format, "{} is not UTF-8", name);
}

LineReader::LineReader(const std::filesystem::path& file) : source_(file.string()) {
  add(read_file(file), true);
}

std::vector<std::string> LineReader::next_batch() {
  // This many lines can be sorted by length into batches that need little padding.
  constexpr std::size_t kMaxLines = 1024;
  // This lets a busy writer refill the pipe, and is shorter than the model takes for one text.
  constexpr int kPauseMilliseconds = 2;
  while (!ended_ && lines_.size() < kMaxLines &&
         (lines_.empty() || wait_for_input(kPauseMilliseconds))) {
    const std::string bytes = read_some_input();
    add(bytes, bytes.empty());
  }
  std::vector<std::string> batch;
  for (; !lines_.empty() && batch.size() < kMaxLines; lines_.pop_front())
    batch.push_back(checked(std::move(lines_.front())));
  return batch;
}

void LineReader::add(std::string_view bytes, bool ends) {
  for (const char byte : bytes) {
    const bool after_return = std::exchange(after_return_, byte == '\r');
    if (byte != '\n' && byte != '\r') {
      unfinished_ += byte;
    } else if (byte == '\r' || !after_return) {
      lines_.push_back(std::exchange(unfinished_, {}));
    }
  }
  ended_ = ends;
  if (ended_ && !unfinished_.empty()) lines_.push_back(std::exchange(unfinished_, {}));
}

std::string LineReader::checked(std::string line) {
  if (++count_ == 1 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  check_is_text(line, text("line {} of {}", count_, source_));
  return line;
}

std::string read_all_input() {
  std::string all;
  for (std::string bytes = read_some_input(); !bytes.empty(); bytes = read_some_input())
    all += bytes;
  return all;
}

}  // namespace wick::cli
