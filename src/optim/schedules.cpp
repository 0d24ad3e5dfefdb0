// The schedules that scale the learning rate. As in PyTorch, most update the current learning rate
// recursively, so that several can be chained and a manually set learning rate persists.
#include <algorithm>

#include "optim/scheduler.hpp"

namespace wick::optim {
namespace {

void check_factor(const char* name, double factor) {
  if (!(factor >= 0 && factor <= 1))
    fail(ErrorKind::Value, "{} must be from 0 to 1, not {}", name, factor);
}

/// Returns a rule that multiplies the learning rate by `factor(step)` at each step.
Rule times(StepFunction factor) {
  return [factor = std::move(factor)](const Query& query) {
    return Rates{query.lr * factor(query.step)};
  };
}

void check_lambdas(const std::vector<StepFunction>& lambdas, const Optimizer& optimizer) {
  check_group_count("lr_lambda", lambdas.size(), optimizer);
  if (std::ranges::any_of(lambdas, std::logical_not()))
    fail(ErrorKind::Value, "lr_lambda is empty");
}

Rule lambda_rule(const Optimizer& optimizer, std::vector<StepFunction> lambdas) {
  const Op op("LambdaLR");
  check_lambdas(lambdas, optimizer);
  return [lambdas = std::move(lambdas)](const Query& query) {
    return Rates{query.base_lr * for_group(lambdas, query.group)(query.step)};
  };
}

Rule multiplicative_rule(const Optimizer& optimizer, std::vector<StepFunction> lambdas) {
  const Op op("MultiplicativeLR");
  check_lambdas(lambdas, optimizer);
  return [lambdas = std::move(lambdas)](const Query& query) {
    return Rates{query.lr * (query.step > 0 ? for_group(lambdas, query.group)(query.step) : 1)};
  };
}

Rule step_rule(const char* name, int64_t step_size, double gamma) {
  const Op op(name);
  check_at_least("step_size", step_size, 1);
  check_range("gamma", gamma);
  return times([=](int64_t step) { return step > 0 && step % step_size == 0 ? gamma : 1; });
}

Rule multi_step_rule(std::vector<int64_t> milestones, double gamma) {
  const Op op("MultiStepLR");
  for (const int64_t milestone : milestones) check_at_least("a milestone", milestone, 0);
  check_range("gamma", gamma);
  return times([milestones = std::move(milestones), gamma](int64_t step) {
    return std::pow(gamma, std::ranges::count(milestones, step));
  });
}

Rule constant_rule(const ConstantLROptions& options) {
  const Op op("ConstantLR");
  check_factor("factor", options.factor);
  check_at_least("total_iters", options.total_iters, 0);
  return [options](const Query& query) -> Rates {
    if (query.step == 0) return {query.lr * options.factor};
    if (query.step != options.total_iters) return {query.lr};
    return {options.factor > 0 ? query.lr / options.factor : query.base_lr};
  };
}

Rule linear_rule(const LinearLROptions& options) {
  const Op op("LinearLR");
  check_factor("start_factor", options.start_factor);
  check_factor("end_factor", options.end_factor);
  if (options.start_factor == 0)
    fail(ErrorKind::Value, "start_factor cannot be 0, because each step scales the last rate");
  check_at_least("total_iters", options.total_iters, 0);
  return times([options](int64_t step) {
    const auto factor_at = [&](int64_t steps) {
      return std::lerp(options.start_factor, options.end_factor, ratio(steps, options.total_iters));
    };
    if (step == 0) return options.start_factor;
    return step <= options.total_iters ? factor_at(step) / factor_at(step - 1) : 1;
  });
}

Rule polynomial_rule(const PolynomialLROptions& options) {
  const Op op("PolynomialLR");
  check_at_least("total_iters", options.total_iters, 0);
  check_range("power", options.power);
  return times([options](int64_t step) {
    const int64_t left = options.total_iters - step;
    return step > 0 && left >= 0 ? std::pow(ratio(left, left + 1), options.power) : 1;
  });
}

Rule cosine_rule(int64_t length, double floor) {
  const Op op("CosineAnnealingLR");
  check_at_least("T_max", length, 1);
  check_range("eta_min", floor);
  return [=](const Query& query) -> Rates {
    if (query.step == 0) return {query.lr};
    const int64_t last = query.step - 1;
    const double height = cosine_fall(ratio(query.step, length));
    // At the cosine's minimum the recursive formula would divide by zero.
    if (last % length == 0 && last / length % 2 == 1)
      return {query.lr + (query.base_lr - floor) * height};
    return {floor + (query.lr - floor) * height / cosine_fall(ratio(last, length))};
  };
}

Rule restarts_rule(int64_t first_length, const CosineAnnealingWarmRestartsOptions& options) {
  const Op op("CosineAnnealingWarmRestarts");
  check_at_least("T_0", first_length, 1);
  check_at_least("T_mult", options.T_mult, 1);
  check_range("eta_min", options.eta_min);
  return [=](const Query& query) {
    int64_t length = first_length;
    int64_t done = options.T_mult == 1 ? query.step % length : query.step;
    while (done >= length) {
      done -= length;
      length = length > INT64_MAX / options.T_mult ? INT64_MAX : length * options.T_mult;
    }
    return Rates{std::lerp(options.eta_min, query.base_lr, cosine_fall(ratio(done, length)))};
  };
}

}  // namespace

LambdaLR::LambdaLR(Optimizer& optimizer, std::vector<StepFunction> lr_lambda)
    : LRScheduler(optimizer, "LambdaLR", lambda_rule(optimizer, std::move(lr_lambda))) {}

MultiplicativeLR::MultiplicativeLR(Optimizer& optimizer, std::vector<StepFunction> lr_lambda)
    : LRScheduler(optimizer, "MultiplicativeLR",
                  multiplicative_rule(optimizer, std::move(lr_lambda))) {}

StepLR::StepLR(Optimizer& optimizer, int64_t step_size, const StepLROptions& options)
    : LRScheduler(optimizer, "StepLR", step_rule("StepLR", step_size, options.gamma)) {}

MultiStepLR::MultiStepLR(Optimizer& optimizer, std::vector<int64_t> milestones,
                         const StepLROptions& options)
    : LRScheduler(optimizer, "MultiStepLR", multi_step_rule(std::move(milestones), options.gamma)) {
}

ExponentialLR::ExponentialLR(Optimizer& optimizer, double gamma)
    : LRScheduler(optimizer, "ExponentialLR", step_rule("ExponentialLR", 1, gamma)) {}

ConstantLR::ConstantLR(Optimizer& optimizer, const ConstantLROptions& options)
    : LRScheduler(optimizer, "ConstantLR", constant_rule(options)) {}

LinearLR::LinearLR(Optimizer& optimizer, const LinearLROptions& options)
    : LRScheduler(optimizer, "LinearLR", linear_rule(options)) {}

PolynomialLR::PolynomialLR(Optimizer& optimizer, const PolynomialLROptions& options)
    : LRScheduler(optimizer, "PolynomialLR", polynomial_rule(options)) {}

CosineAnnealingLR::CosineAnnealingLR(Optimizer& optimizer, int64_t T_max,
                                     const CosineAnnealingLROptions& options)
    : LRScheduler(optimizer, "CosineAnnealingLR", cosine_rule(T_max, options.eta_min)) {}

CosineAnnealingWarmRestarts::CosineAnnealingWarmRestarts(
    Optimizer& optimizer, int64_t T_0, const CosineAnnealingWarmRestartsOptions& options)
    : LRScheduler(optimizer, "CosineAnnealingWarmRestarts", restarts_rule(T_0, options)) {}

}  // namespace wick::optim
