#include <wick/nn/averaging.hpp>

#include <wick/nn/normalization.hpp>

#include <set>

#include "nn/blending.hpp"
#include "nn/members_access.hpp"
#include "ops/op.hpp"

namespace wick::detail {

/// Puts a model in training mode, and makes its batch norms take the plain average over batches,
/// until the guard is destroyed.
class Recalibration : Pinned {
 public:
  explicit Recalibration(nn::Module& model) {
    std::set<const nn::Module*> seen;
    for (const MembersAccess::Member& member : MembersAccess::tree(model)) {
      if (member.module == nullptr || !seen.insert(member.module).second) continue;
      modes_.emplace_back(member.module, MembersAccess::training(*member.module));
      auto* norm = dynamic_cast<nn::BatchNormBase*>(member.module);
      if (norm != nullptr && norm->running_mean.defined())
        norms_.emplace_back(norm, norm->options_.momentum);
    }
    for (const auto& mode : modes_) MembersAccess::training(*mode.first) = true;
    for (const auto& norm : norms_) norm.first->options_.momentum.reset();
  }

  ~Recalibration() {
    for (const auto& [module, training] : modes_) MembersAccess::training(*module) = training;
    for (const auto& [norm, momentum] : norms_) norm->options_.momentum = momentum;
  }

  [[nodiscard]] bool has_statistics() const { return !norms_.empty(); }

  void measure(const std::function<void()>& run_batches) const {
    for (const auto& [norm, momentum] : norms_) {
      fill_(norm->running_mean, 0);
      fill_(norm->running_var, 1);
      fill_(norm->num_batches_tracked, 0);
    }
    run_batches();
    for (const auto& [norm, momentum] : norms_) {
      if (norm->num_batches_tracked.item<int64_t>() > 0) return;
    }
    fail(ErrorKind::Value, "update_bn: the function ran no batch through this model");
  }

 private:
  std::vector<std::pair<nn::Module*, bool>> modes_;
  std::vector<std::pair<nn::BatchNormBase*, std::optional<double>>> norms_;
};

}  // namespace wick::detail

namespace wick::nn {
namespace {

void check_same_tensors(const StateDict& average, const StateDict& model) {
  for (const auto& [name, tensor] : model) {
    if (!average.contains(name))
      fail(ErrorKind::Value, R"(the model has "{}", which the average lacks)", name);
  }
  for (const auto& [name, own] : average) {
    if (!model.contains(name))
      fail(ErrorKind::Value, R"(the average has "{}", which the model lacks)", name);
    const Tensor latest = model.at(name);
    if (latest.shape() != own.shape()) {
      fail(ErrorKind::Shape, R"("{}" is {} in the model but {} in the average)", name,
           latest.shape(), own.shape());
    }
    if (category(latest.dtype()) != category(own.dtype())) {
      fail(ErrorKind::DType, R"("{}" is {} in the model but {} in the average)", name,
           latest.dtype(), own.dtype());
    }
    check_writable(own);
  }
}

/// An equal share shrinks with each update, so this takes that of a long run, which fails now and
/// not after hours.
void check_precision(const Module& average, const AveragingOptions& options) {
  constexpr double kLateShare = 1e-3;
  const double share = options.ema_decay ? 1 - *options.ema_decay : kLateShare;
  for (const auto& [name, own] :
       options.use_buffers ? average.state_dict() : average.named_parameters())
    check_share_counts(name, own.dtype(), share);
}

/// It works in place, because it may run at every step of a large model. `lerp` also keeps a frozen
/// weight exact, where the two factors of a weighted sum would round, and make it drift.
void move_average(const Module& average, const StateDict& model, double share, bool use_buffers) {
  const StateDict parameters = average.named_parameters();
  const StateDict buffers = average.named_buffers();
  const auto update = [&](const StateDict::Entry& entry, bool averages, bool may_be_infinite) {
    const Tensor& own = entry.second;
    if (!averages || !is_inexact(own.dtype())) {
      copy_(own, model.at(entry.first));
      return;
    }
    const Tensor latest = model.at(entry.first).to(own.device(), own.dtype());
    if (may_be_infinite) {
      copy_(own, where(eq(own, latest), own, lerp(own, latest, share)));
    } else {
      lerp_(own, latest, share);
    }
  };
  for (const StateDict::Entry& entry : parameters) update(entry, true, false);
  // A buffer may be a mask of -inf, which `lerp` would turn into NaN.
  for (const StateDict::Entry& entry : buffers) update(entry, use_buffers, true);
}

}  // namespace

void update_average(Module& average, const Module& model, const Tensor& n_averaged,
                    const AveragingOptions& options) {
  const Op op("update_average");
  const std::optional<double>& decay = options.ema_decay;
  if (decay && !(*decay >= 0 && *decay <= 1))
    fail(ErrorKind::Value, "ema_decay must be from 0 to 1, not {}", *decay);
  if (n_averaged.dtype() != DType::Int64 || n_averaged.numel() != 1 ||
      n_averaged.item<int64_t>() < 0)
    fail(ErrorKind::Value, "n_averaged must be one int64 that is 0 or more");
  check_writable(n_averaged);
  const Uninterrupted whole;
  const NoGrad no_grad;
  StateDict state = model.state_dict();
  state.source = "the model to add";
  check_same_tensors(average.state_dict(), state);
  check_precision(average, options);
  if (const auto count = n_averaged.item<double>(); count == 0) {
    average.load_state_dict(state);
  } else {
    move_average(average, state, decay ? 1 - *decay : 1 / (count + 1), options.use_buffers);
  }
  add_(n_averaged, 1);
}

void update_bn(Module& model, const std::function<void()>& run_batches) {
  if (!run_batches) fail(ErrorKind::Value, "update_bn: the function is empty");
  const NoGrad no_grad;
  const Override no_eval_mode(thread_state().eval_mode, false);
  const detail::Recalibration recalibration(model);
  if (!recalibration.has_statistics()) return;
  StateDict before;
  for (const auto& [name, buffer] : model.named_buffers()) before.set(name, clone(buffer));
  try {
    recalibration.measure(run_batches);
  } catch (...) {
    // The failure may be a cancellation, which must not stop the restoring too.
    const Override no_cancellation(thread_state().cancellation, nullptr);
    model.load_state_dict(before, {.strict = false});
    throw;
  }
}

}  // namespace wick::nn
