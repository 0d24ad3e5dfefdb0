#include "train/history.hpp"

#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include "format.hpp"
#include "train/state_numbers.hpp"

namespace wick::cli {
namespace {

constexpr std::size_t kMaxPendingLosses = 32;
constexpr std::string_view kBestPrefix = "best.";
constexpr std::array kCurves{std::pair{"losses", &Run::losses}, std::pair{"rates", &Run::rates},
                             std::pair{"scored_losses", &Run::eval_losses},
                             std::pair{"headlines", &Run::metrics}};

}  // namespace

void History::add_loss(const Tensor& loss, std::int64_t examples) {
  pending_losses_.push_back(loss);
  pending_examples_.push_back(examples);
  if (loss.device().is_cpu() || pending_losses_.size() == kMaxPendingLosses) flush();
}

void History::flush() {
  if (pending_losses_.empty()) return;
  const std::vector<double> values = stack(pending_losses_).to_vector<double>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    run_.losses.push_back(values[i]);
    if (!std::isfinite(values[i])) {
      progress_.clear();
      fail(ErrorKind::Value, "training diverged: the loss is {} at step {}. Try a lower --lr",
           std::isnan(values[i]) ? "NaN" : "infinite", run_.losses.size());
    }
    progress_.step(values[i], pending_examples_[i]);
  }
  pending_losses_.clear();
  pending_examples_.clear();
}

void History::update_best(const nn::Module& network, double loss, std::int64_t epoch) {
  if (!(loss < best_loss_)) return;
  best_loss_ = loss;
  best_epoch_ = epoch;
  for (const auto& [name, weight] : network.state_dict()) best_weights_.set(name, weight.clone());
}

StateDict History::state_dict() const {
  StateDict state{{"best_loss", state_number(best_loss_)},
                  {"best_epoch", state_number(best_epoch_)},
                  {"seconds", state_number(seconds())}};
  for (const auto& [name, curve] : kCurves)
    state.set(name, tensor(run_.*curve, {.device = Device::cpu()}));
  for (const auto& [name, weight] : best_weights_)
    state.set(std::string(kBestPrefix) + name, weight);
  return state;
}

void History::load_state_dict(const StateDict& state) {
  best_loss_ = read_number(state, "best_loss");
  best_epoch_ = read_count(state, "best_epoch");
  earlier_seconds_ = read_number(state, "seconds");
  for (const auto& [name, curve] : kCurves) run_.*curve = state.at(name).to_vector<double>();
  best_weights_ = {};
  for (const auto& [name, weight] : state) {
    if (name.starts_with(kBestPrefix)) best_weights_.set(name.substr(kBestPrefix.size()), weight);
  }
}

}  // namespace wick::cli
