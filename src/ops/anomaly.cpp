#include "autograd/anomaly.hpp"

#include <atomic>
#include <utility>

#include "ops/op.hpp"

namespace wick {
namespace {

constinit std::atomic<bool> process_detects_anomalies = false;
constinit thread_local bool thread_detects_anomalies = false;

}  // namespace

void set_detect_anomaly(bool enabled) { process_detects_anomalies = enabled; }
bool is_anomaly_enabled() { return thread_detects_anomalies || process_detects_anomalies; }

DetectAnomaly::DetectAnomaly() : previous_(std::exchange(thread_detects_anomalies, true)) {}
DetectAnomaly::~DetectAnomaly() { thread_detects_anomalies = previous_; }

void autograd::check_for_nan(const Tensor& gradient, std::string_view op, std::size_t input) {
  if (!any(isnan(gradient)).item<bool>()) return;
  fail(ErrorKind::Autograd, "backward: {} gave a gradient with NaN for its input {}, which is {}",
       op, input, gradient.shape());
}

}  // namespace wick
