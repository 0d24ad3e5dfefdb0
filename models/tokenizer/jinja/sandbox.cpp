#include "models/tokenizer/jinja/sandbox.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"

namespace wick::models::jinja {
namespace {

// Some templates look through all the messages for each message, so the steps grow with the input.
constexpr std::size_t kBaseSteps = 5'000'000;
constexpr std::size_t kStepsPerInputByte = 500;
constexpr std::size_t kMostSteps = 500'000'000;
constexpr std::size_t kMostLiveBytes = std::size_t{256} << 20;
/// This many of the interpreter's frames fit in a stack of 128 KB.
constexpr int kMostRecursion = 200;

constinit thread_local Sandbox* running_sandbox = nullptr;

}  // namespace

Sandbox::Sandbox(std::size_t input_bytes)
    : outer_(std::exchange(running_sandbox, this)),
      most_steps_(std::min(kBaseSteps + kStepsPerInputByte * input_bytes, kMostSteps)) {}

Sandbox::~Sandbox() { running_sandbox = outer_; }

Sandbox& Sandbox::current() { return *running_sandbox; }

void Sandbox::spend(std::size_t steps) {
  steps_ += steps;
  if (steps_ > most_steps_) refuse("it takes more than the limit of {} steps", most_steps_);
  poll_(steps);
}

void Sandbox::reserve(std::size_t bytes) {
  if (bytes > kMostLiveBytes - bytes_)
    refuse("it needs more than the limit of {} MB of memory", kMostLiveBytes >> 20);
  // Filling new memory is a copy, which is quicker than a scan.
  spend(1 + bytes / 128);
  bytes_ += bytes;
}

void Sandbox::descend() {
  if (depth_ == kMostRecursion)
    refuse("its recursion is deeper than the limit of {} levels", kMostRecursion);
  spend(1);
  ++depth_;
}

void throw_refusal(const std::string& problem) {
  const int line = Sandbox::current().line;
  if (line == 0) fail(ErrorKind::Value, "cannot apply the chat template: {}", problem);
  fail(ErrorKind::Value, "the chat template stopped at line {}: {}", line, problem);
}

}  // namespace wick::models::jinja
