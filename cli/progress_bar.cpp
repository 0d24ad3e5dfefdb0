#include "progress_bar.hpp"

#include <algorithm>
#include <iostream>

#include "os/console.hpp"

namespace wick::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

void draw_bar(const std::string& head, std::int64_t done, std::int64_t total,
              const std::string& tail) {
  // A line that wraps could not be drawn over.
  const std::int64_t room = terminal_width().value_or(80) - 1;
  const std::int64_t cells = std::clamp<std::int64_t>(room - std::ssize(head + tail), 0, 24);
  const double full =
      static_cast<double>(done) / static_cast<double>(total) * static_cast<double>(cells);
  std::string line = head;
  for (std::int64_t i = 0; i < cells; ++i) line += static_cast<double>(i) < full ? "█" : "░";
  line += tail;
  std::cerr << kClearLine + (cells > 0 ? line : line.substr(0, room));
}

void clear_bar() { std::cerr << kClearLine; }

}  // namespace wick::cli
