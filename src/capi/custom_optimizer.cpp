// Optimizers whose update is a caller's callback.
#include <algorithm>

#include "capi/arguments.hpp"
#include "capi/callback.hpp"
#include "capi/optimizers.hpp"
#include "optim/composed_rule.hpp"
#include "optim/state_reader.hpp"

namespace wick::capi {
namespace {

using detail::ComposedRule;

void call_update(const Callback& update, const ComposedRule::Step& step) {
  const optim::ParamGroupOptions& options = step.options;
  const auto [beta1, beta2] = options.betas.value_or(std::array{0.0, 0.0});
  Callback::Request request{.index = step.count};
  request.inputs = {step.parameter, step.grad};
  request.inputs.insert(request.inputs.end(), step.buffers.begin(), step.buffers.end());
  request.saved.push_back(
      optim::state_numbers({*options.lr, options.momentum.value_or(0), beta1, beta2,
                            options.eps.value_or(0), options.weight_decay.value_or(0)}));
  if (!update(request).results.empty())
    fail(ErrorKind::Value, "the update returned a tensor: it must change the parameter in place");
}

void check_buffer_names(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (name.empty() || name == "step" || name == "master")
      fail(ErrorKind::Value, R"(a buffer cannot have the name "{}")", name);
    if (std::ranges::count(names, name) > 1)
      fail(ErrorKind::Value, R"(the buffer "{}" comes twice)", name);
  }
}

class CallbackOptimizer final : public detail::ComposedOptimizer {
 public:
  CallbackOptimizer(ComposedRule rule, std::vector<Tensor> parameters,
                    const optim::ParamGroupOptions& defaults)
      : ComposedOptimizer(std::move(rule), std::move(parameters), defaults) {}
};

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_optimizer_from_callback(wick_tensors parameters, wick_values arguments,
                                         const wick_callback* update, wick_optimizer* optimizer) {
  return guard("Optimizer", update, optimizer, [&](const Callback& callback) {
    optim::ParamGroupOptions options{.maximize = false};
    std::vector<std::string> names;
    bind_arguments(arguments, option("buffers", names), WICK_OPTION(lr), WICK_OPTION(momentum),
                   WICK_OPTION(betas), WICK_OPTION(eps), WICK_OPTION(weight_decay),
                   WICK_OPTION(maximize));
    check_buffer_names(names);
    ComposedRule rule{"Optimizer", detail::like_the_parameter(std::move(names)),
                      std::bind_front(call_update, callback), ComposedRule::Complex::AsItIs};
    return new_handle<optim::Optimizer>(
        std::make_shared<CallbackOptimizer>(std::move(rule), tensors_at(parameters), options));
  });
}
