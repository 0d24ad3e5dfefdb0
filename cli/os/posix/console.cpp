#include "os/console.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "format.hpp"

namespace wick::cli {

// Here streams and arguments are plain bytes already.
void prepare_console() {}

void convert_arguments_to_utf8(int& /*argc*/, char**& /*argv*/) {}

bool is_input_a_terminal() { return isatty(STDIN_FILENO) != 0; }

bool is_output_a_terminal() { return isatty(STDOUT_FILENO) != 0; }

bool can_draw_on_errors() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::optional<int> terminal_width() {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

bool wait_for_input(int milliseconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  // If poll itself fails, the read reports what is wrong, or tries again.
  return poll(&input, 1, milliseconds) != 0;
}

std::optional<std::size_t> read_input(std::span<char> buffer) {
  const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return std::nullopt;
  if (count < 0) fail(ErrorKind::Io, "cannot read standard input");
  return count;
}

}  // namespace wick::cli
