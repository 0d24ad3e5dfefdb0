#pragma once

#include <stdexcept>

namespace wick::cli {

/// A mistake in the command line that shows only once the model's kind is known.
struct BadUsage : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace wick::cli
