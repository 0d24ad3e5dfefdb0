#include "progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "base/text.hpp"

namespace wick::cli {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";
constexpr std::int64_t kLinesPerEpoch = 4;

bool can_draw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string(terminal) != "dumb");
}

std::int64_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress(int epochs, std::int64_t steps_per_epoch)
    : epochs_(epochs), steps_per_epoch_(steps_per_epoch), on_terminal_(can_draw()) {}

double Progress::images_per_second() const {
  return static_cast<double>(images_) / training_seconds_;
}

void Progress::step(double loss, std::int64_t images) {
  const double now = clock_.seconds();
  training_seconds_ += now - std::exchange(last_event_, now);
  images_ += images;
  // A mean of about the last 20 steps, so that the number can be read.
  loss_ += (loss - loss_) / static_cast<double>(std::min<std::int64_t>(++steps_, 20));
  const bool due = on_terminal_ ? now - last_drawn_ > 0.1
                                : steps_ * kLinesPerEpoch % steps_per_epoch_ < kLinesPerEpoch;
  if (!due) return;
  last_drawn_ = now;
  draw();
}

void Progress::draw() const {
  const std::int64_t epoch = (steps_ - 1) / steps_per_epoch_;
  const std::int64_t done = steps_ - epoch * steps_per_epoch_;
  const auto left = static_cast<std::int64_t>(
      clock_.seconds() * static_cast<double>(epochs_ * steps_per_epoch_ - steps_) /
      static_cast<double>(steps_));
  const std::string head = text("epoch {}/{} ", epoch + 1, epochs_);
  const std::string tail =
      text(" {:3}%  loss {:.4f}  {:.0f} images/s  {}:{:02} left", 100 * done / steps_per_epoch_,
           loss_, images_per_second(), left / 60, left % 60);
  if (!on_terminal_) {
    std::cerr << head + tail + '\n';
    return;
  }
  // A line that wraps could not be drawn over.
  const std::int64_t room = terminal_width() - 1;
  const std::int64_t cells = std::clamp<std::int64_t>(room - std::ssize(head + tail), 0, 24);
  std::string line = head;
  for (std::int64_t i = 0; i < cells; ++i) line += i * steps_per_epoch_ < done * cells ? "█" : "░";
  line += tail;
  std::cerr << kClearLine + (cells > 0 ? line : line.substr(0, room));
}

void Progress::end_epoch(double test_loss, double test_accuracy) {
  std::cerr << text("{}epoch {}/{}  loss {:.4f}  test loss {:.4f}  test accuracy {:.2f}%\n",
                    on_terminal_ ? kClearLine : "", steps_ / steps_per_epoch_, epochs_, loss_,
                    test_loss, 100 * test_accuracy);
  last_event_ = clock_.seconds();
}

}  // namespace wick::cli
