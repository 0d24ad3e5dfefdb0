#include "train/progress.hpp"

#include <algorithm>
#include <iostream>
#include <utility>

#include "format.hpp"
#include "os/console.hpp"
#include "progress_bar.hpp"
#include "train/ranks.hpp"
#include "train/state_numbers.hpp"

namespace wick::cli {
namespace {

constexpr std::int64_t kLinesPerEpoch = 4;
/// With more epochs than this, which are then usually short, only some are logged.
constexpr std::int64_t kMaxEpochLines = 10;
constexpr double kMaxSilentSeconds = 10;

}  // namespace

Progress::Progress(std::int64_t epochs, std::int64_t steps_per_epoch, std::string unit)
    : epochs_(epochs),
      steps_per_epoch_(steps_per_epoch),
      unit_(std::move(unit)),
      on_terminal_(can_draw_on_errors()) {}

StateDict Progress::state_dict() const {
  return {{"steps", state_number(steps_)},
          {"examples", state_number(examples_)},
          {"loss", state_number(loss_)},
          {"seconds", state_number(training_seconds_)}};
}

void Progress::load_state_dict(const StateDict& state) {
  steps_ = earlier_steps_ = read_count(state, "steps");
  examples_ = read_count(state, "examples");
  loss_ = read_number(state, "loss");
  training_seconds_ = read_number(state, "seconds");
}

void Progress::clear() const {
  if (on_terminal_ && is_main_rank()) clear_bar();
}

double Progress::examples_per_second() const {
  return static_cast<double>(examples_) / training_seconds_;
}

void Progress::step(double loss, std::int64_t examples) {
  const double now = clock_.seconds();
  training_seconds_ += now - std::exchange(last_event_, now);
  examples_ += examples;
  // An exponential moving average over about 20 steps keeps the number steady enough to read.
  loss_ += (loss - loss_) / static_cast<double>(std::min<std::int64_t>(++steps_, 20));
  const bool quarter = !on_terminal_ && epochs_ <= kLinesPerEpoch &&
                       steps_ * kLinesPerEpoch % steps_per_epoch_ < kLinesPerEpoch;
  if (!quarter && now - last_drawn_ < (on_terminal_ ? 0.1 : kMaxSilentSeconds)) return;
  last_drawn_ = now;
  if (is_main_rank()) draw();
}

void Progress::draw() const {
  const std::int64_t epoch = (steps_ - 1) / steps_per_epoch_;
  const std::int64_t done = steps_ - epoch * steps_per_epoch_;
  const auto left = static_cast<std::int64_t>(
      clock_.seconds() * static_cast<double>(epochs_ * steps_per_epoch_ - steps_) /
      static_cast<double>(steps_ - earlier_steps_));
  const std::string head = text("epoch {}/{} ", epoch + 1, epochs_);
  const std::string tail =
      text(" {:3}%  loss {:.4f}  {:.0f} {}/s  {}:{:02} left", 100 * done / steps_per_epoch_, loss_,
           examples_per_second(), unit_, left / 60, left % 60);
  if (!on_terminal_) {
    std::cerr << head + tail + '\n';
    return;
  }
  draw_bar(head, done, steps_per_epoch_, tail);
}

void Progress::end_epoch(const std::string& scores) {
  const std::int64_t epoch = steps_ / steps_per_epoch_;
  if (epoch * kMaxEpochLines % epochs_ < kMaxEpochLines) {
    clear();
    log_line(text("epoch {}/{}  loss {:.4f}  {}", epoch, epochs_, loss_, scores));
  }
  last_event_ = clock_.seconds();
}

}  // namespace wick::cli
