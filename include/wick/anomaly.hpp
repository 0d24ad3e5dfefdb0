// Anomaly detection: a backward pass fails at the first op whose gradient has a NaN, and names it.
// It reads every gradient, so it is for debugging.
#pragma once

#include <wick/api.hpp>

namespace wick {

/// Turns anomaly detection on or off for all threads.
WICK_API void set_detect_anomaly(bool enabled);

/// Whether a backward pass on this thread detects anomalies.
[[nodiscard]] WICK_API bool is_anomaly_enabled();

/// Turns anomaly detection on for this thread until the guard is destroyed.
class WICK_API DetectAnomaly : detail::Pinned {
 public:
  [[nodiscard]] DetectAnomaly();
  ~DetectAnomaly();

 private:
  bool previous_;
};

}  // namespace wick
