// Averaged weights. These are stochastic weight averaging (SWA) and the exponential moving average
// (EMA) of PyTorch's `torch.optim.swa_utils`.
#pragma once

#include <wick/nn/copy.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/creation.hpp>

#include <concepts>
#include <functional>
#include <optional>
#include <utility>

namespace wick::nn {

struct AveragingOptions {
  /// Makes it an exponential moving average, which keeps this share of itself at each update, such
  /// as 0.999. By default all updates have equal weight.
  std::optional<double> ema_decay = {};
  /// Averages floating-point buffers too. Otherwise buffers are copied from the model.
  bool use_buffers = false;
};

/// Adds `model` to the running average in `average`, which has the same names and shapes.
/// `n_averaged` is an int64 that counts the calls. While it is 0, the model is simply copied.
WICK_API void update_average(Module& average, const Module& model, const Tensor& n_averaged,
                             const AveragingOptions& options = {});

/// A copy of a model that follows the average of its weights. Its state dict has the model's keys
/// under "module.", and "n_averaged", so a checkpoint resumes it.
template <std::derived_from<Module> M>
class AveragedModel : public Module {
 public:
  explicit AveragedModel(const M& model, const AveragingOptions& options = {})
      : module(deep_copy(model)), n_averaged(zeros({}, {DType::Int64})), options_(options) {}

  void members(Members& member) override {
    member.buffer("n_averaged", n_averaged);
    member("module", module);
  }

  void update_parameters(const M& model) { update_average(module, model, n_averaged, options_); }

  /// Calls the averaged model.
  template <class... Inputs>
  [[nodiscard]] auto operator()(Inputs&&... inputs) const {
    return module(std::forward<Inputs>(inputs)...);
  }

  M module;
  Tensor n_averaged;

 private:
  AveragingOptions options_;
};

/// Measures the running statistics of the batch norms anew, as averaged weights need. `run_batches`
/// calls the model on each batch, and runs in training mode with gradients off. It is not called if
/// the model has no such statistics. If it throws, they stay as they were.
WICK_API void update_bn(Module& model, const std::function<void()>& run_batches);

}  // namespace wick::nn
