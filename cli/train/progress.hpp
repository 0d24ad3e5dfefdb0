#pragma once

#include <wick/state_dict.hpp>

#include <chrono>
#include <cstdint>
#include <string>

namespace wick::cli {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Shows training on standard error: as a bar on a terminal, and elsewhere as a few plain lines.
class Progress {
 public:
  /// `unit` is what the examples are called.
  Progress(std::int64_t epochs, std::int64_t steps_per_epoch, std::string unit);

  void step(double loss, std::int64_t examples);
  void end_epoch(const std::string& scores);

  [[nodiscard]] StateDict state_dict() const;
  void load_state_dict(const StateDict& state);

  /// Ends the bar's line, so that a message can follow.
  void clear() const;

  /// The training throughput, not counting the time spent on evaluation.
  [[nodiscard]] double examples_per_second() const;

 private:
  void draw() const;

  std::int64_t epochs_;
  std::int64_t steps_per_epoch_;
  std::string unit_;
  bool on_terminal_;
  std::int64_t steps_ = 0;
  /// The steps from before the run was resumed.
  std::int64_t earlier_steps_ = 0;
  std::int64_t examples_ = 0;
  double loss_ = 0;
  Stopwatch clock_;
  double training_seconds_ = 0;
  double last_event_ = 0;
  double last_drawn_ = -1;
};

}  // namespace wick::cli
