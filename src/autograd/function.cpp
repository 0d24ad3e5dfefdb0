#include <wick/autograd.hpp>

#include <algorithm>

#include "autograd/history.hpp"
#include "autograd/record.hpp"
#include "base/fail.hpp"
#include "tensor/make.hpp"

namespace wick {

struct Function::Definition {
  std::string name;
  Pass forward;
  Pass backward;
};

bool FunctionContext::needs_input_grad(std::size_t input) const {
  if (input >= needs_.size()) {
    fail(ErrorKind::Index, "needs_input_grad: there is no input {} among {}", input, needs_.size());
  }
  return needs_[input];
}

Function::Function(std::string name, Pass forward, Pass backward) {
  if (!forward) fail(ErrorKind::Value, "{}: the forward function is empty", name);
  definition_ = std::make_shared<const Definition>(
      Definition{std::move(name), std::move(forward), std::move(backward)});
}

std::vector<Tensor> Function::apply(const std::vector<Tensor>& inputs) const {
  const std::string& name = definition_->name;
  const std::vector<TensorRef> sources(inputs.begin(), inputs.end());
  const auto versions = [&] {
    std::vector<std::uint64_t> all;
    for (const Tensor& x : inputs)
      all.push_back(is_recorded({x}) ? impl(x).storage->log.writes.load() : 0);
    return all;
  };
  const std::vector<std::uint64_t> before = versions();
  FunctionContext context;
  for (const Tensor& input : inputs) context.needs_.push_back(is_recorded({input}));
  const std::vector<Tensor> made = [&] {
    const NoGrad no_grad;
    return definition_->forward(context, inputs);
  }();
  if (versions() != before) {
    fail(ErrorKind::Autograd, "{}: forward changed an input that requires a gradient in place",
         name);
  }

  // Each output gets a handle of its own: forward may return an input, or one tensor twice.
  std::vector<Tensor> outputs;
  for (const Tensor& values : made) {
    if (!values.defined())
      fail(ErrorKind::Value, "{}: output {} is undefined", name, outputs.size());
    const auto shares_memory = [&](const Tensor& x) {
      return x.defined() && x.is_alias_of(values);
    };
    const bool aliased = std::ranges::any_of(inputs, shares_memory) ||
                         std::ranges::count_if(made, shares_memory) > 1;
    const Tensor& output = outputs.emplace_back(alias(values));
    impl(output).untracked = aliased;
    if (std::ranges::none_of(inputs, [&](const Tensor& x) { return x.is_same(values); })) {
      std::ranges::replace_if(
          context.saved_, [&](const Tensor& x) { return x.is_same(values); }, output);
    }
  }
  if (!is_recorded(sources)) return outputs;

  const auto gradient = [definition = definition_](const Gradients& grads, const Needs& needs,
                                                   const std::vector<Tensor>& saved) {
    if (!definition->backward)
      fail(ErrorKind::Autograd, "backward: {} has no gradient", definition->name);
    FunctionContext later;
    later.saved_ = saved;
    later.needs_ = needs;
    return definition->backward(later, grads);
  };
  record_node(name, std::vector<TensorRef>(outputs.begin(), outputs.end()), sources,
              std::vector<TensorRef>(context.saved_.begin(), context.saved_.end()), gradient);
  return outputs;
}

}  // namespace wick
