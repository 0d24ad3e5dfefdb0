// How an op states its gradient:
//
//   record(y, {x}, save(y), [](const Tensor& grad, const Tensor& y) { return grad * conj(y); });
//
// The function takes the result's gradient, then `Needs` if it wants them, then the saved tensors.
// It returns one gradient, or `Gradients` for several inputs. It must capture no tensor.
#pragma once

#include <array>
#include <span>
#include <type_traits>
#include <utility>

#include "autograd/history.hpp"
#include "base/dtypes.hpp"
#include "base/thread_state.hpp"

namespace wick {

using autograd::Gradients;
using autograd::Needs;

/// Whether an op on these inputs is recorded. Undefined ones do not count.
bool is_recorded(std::span<const TensorRef> inputs);
inline bool is_recorded(Tensors inputs) { return is_recorded(std::span(inputs)); }

/// Makes a node for any number of outputs. With no function, backward through it is an error.
void record_node(std::string_view name, std::span<const TensorRef> outputs,
                 std::span<const TensorRef> inputs, std::span<const TensorRef> saved,
                 autograd::GradientFunction gradient);

template <class... Saved>
std::array<TensorRef, sizeof...(Saved)> save(const Saved&... tensors) {
  return {tensors...};
}

/// Returns `x` if `input` needs a gradient, and otherwise nothing to save. A tensor that is not
/// saved costs no memory, and may be changed in place.
inline const Tensor& for_gradient_of(const Tensor& input, const Tensor& x) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): used within one expression
  return input.defined() && input.requires_grad() ? x : kNoTensor;
}

template <std::size_t Count, class Function>
void record(const Tensor& y, Tensors inputs, const std::array<TensorRef, Count>& saved,
            Function gradient) {
  if (!is_recorded(inputs) || !is_inexact(y.dtype())) return;
  const TensorRef output = y;
  record_node(
      running_op(), {&output, 1}, inputs, saved,
      [gradient = std::move(gradient)](const Gradients& grads, const Needs& needs,
                                       const std::vector<Tensor>& kept) {
        return [&]<std::size_t... I>(std::index_sequence<I...>) {
          if constexpr (std::is_invocable_v<const Function&, const Tensor&, decltype(kept[I])...>) {
            return Gradients{gradient(grads[0], kept[I]...)};
          } else {
            return gradient(grads[0], needs, kept[I]...);
          }
        }(std::make_index_sequence<Count>());
      });
}

template <class Function>
void record(const Tensor& y, Tensors inputs, Function gradient) {
  record(y, inputs, save(), std::move(gradient));
}

/// After `record`, for an op that reads a small part of its only input: `add(total, grad, saved)`
/// adds that input's gradient to a sum of others, and touches only that part.
template <class Add>
void record_partial_read(const Tensor& y, Add add) {
  if (y.requires_grad()) autograd::edge_of(y).node->add_gradient = std::move(add);
}

/// After `record`, for a view that only rearranges its input. A partial read of it can then add its
/// gradient through `view(total)`, which is undefined where that is not possible.
template <class View>
void record_rearrangement(const Tensor& y, View view) {
  if (y.requires_grad()) autograd::edge_of(y).node->same_view = std::move(view);
}

/// For an op that has no gradient: backward through it is an error, never a silent zero.
void record_undifferentiable(const Tensor& y, Tensors inputs);

/// For an op that passes its gradient straight through. The engine unbroadcasts and casts it.
void record_identity(const Tensor& y, const Tensor& x);

}  // namespace wick
