#include "autograd/record.hpp"

#include <algorithm>

#include "autograd/history.hpp"
#include "tensor/make.hpp"

namespace wick {
namespace {

autograd::Saved keep(const Tensor& tensor, std::span<const TensorRef> outputs) {
  if (!tensor.defined()) return {};
  const auto* found = std::find_if(outputs.data(), outputs.data() + outputs.size(),
                                   [&](const Tensor& y) { return y.is_same(tensor); });
  const auto number = static_cast<std::size_t>(found - outputs.data());
  const bool is_output = number < outputs.size() && is_inexact(tensor.dtype());
  return {alias(tensor), impl(tensor).storage->log.writes,
          is_output ? autograd::Edge{{}, number} : autograd::edge_of(tensor), is_output};
}

}  // namespace

bool is_recorded(std::span<const TensorRef> inputs) {
  return std::ranges::any_of(inputs,
                             [](const Tensor& x) { return x.defined() && x.requires_grad(); }) &&
         thread_state().grad_enabled;
}

void record_node(std::string_view name, std::span<const TensorRef> outputs,
                 std::span<const TensorRef> inputs, std::span<const TensorRef> saved,
                 autograd::GradientFunction gradient) {
  // A view whose base was changed in place makes a new node here, which must be numbered first.
  std::vector<autograd::Edge> edges;
  edges.reserve(inputs.size());
  for (const Tensor& input : inputs) edges.push_back(autograd::edge_of(input));
  std::vector<autograd::Saved> kept;
  kept.reserve(saved.size());
  for (const Tensor& tensor : saved) kept.push_back(keep(tensor, outputs));

  const auto node = make_ref<autograd::Node>();
  node->name = name;
  node->inputs = std::move(edges);
  node->saved = std::move(kept);
  node->gradient = std::move(gradient);
  for (const Tensor& output : outputs) {
    node->outputs.emplace_back(output);
    if (is_inexact(output.dtype())) autograd::set_edge(output, {node, node->outputs.size() - 1});
  }
}

void record_undifferentiable(const Tensor& y, Tensors inputs) {
  const TensorRef output = y;
  if (is_recorded(inputs)) record_node(running_op(), {&output, 1}, inputs, {}, nullptr);
}

void record_identity(const Tensor& y, const Tensor& x) {
  record(y, {x}, [](const Tensor& grad) { return grad; });
}

}  // namespace wick
