#include <wick/nn/recurrent.hpp>

#include "models/hub/without_weights.hpp"
#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

enum RecurrentInput : std::uint8_t {
  kSteps,
  kInputWeights,
  kStateWeights,
  kBiases,
  kLengths,
  kFirstState,
  kFirstCell,
  kPeepholes
};

/// The index of each of PyTorch's gates in ONNX's gate order.
Shape gate_order(int64_t gates) {
  if (gates == 4) return {0, 2, 3, 1};
  return gates == 3 ? Shape{1, 0, 2} : Shape{0};
}

nn::RNNWeights weights_of(const Call& c, int64_t gates, int64_t direction) {
  const auto reordered = [&](const Tensor& x) {
    const Tensor blocks = x.unflatten(0, {gates, -1});
    std::vector<Tensor> parts;
    for (const int64_t gate : gate_order(gates)) parts.push_back(blocks[gate]);
    return cat(parts);
  };
  const auto bias = [&](int64_t half) {
    return c.has(kBiases) ? reordered(c[kBiases][direction].view({2, -1})[half]) : Tensor();
  };
  return {reordered(c[kInputWeights][direction]),
          reordered(c[kStateWeights][direction]),
          bias(0),
          bias(1),
          {}};
}

/// One layer as PyTorch has it, with its steps first.
nn::RNNResult run_native_rnn(const Call& c, const std::vector<nn::RNNWeights>& weights,
                             int64_t gates, const Tensor& x, const nn::RNNInputs& inputs) {
  const auto run = [&](const auto& build) {
    auto network = models::without_weights(build);
    network.all_weights = weights;
    return network.forward(x, inputs);
  };
  const int64_t hidden = weights[0].weight_hh.size(1);
  const bool both = weights.size() == 2;
  if (gates == 4) return run([&] { return nn::LSTM(x.size(2), hidden, {.bidirectional = both}); });
  if (gates == 3) return run([&] { return nn::GRU(x.size(2), hidden, {.bidirectional = both}); });
  const bool is_relu = c.has_attribute("activations") &&
                       c.attribute<std::vector<std::string>>("activations")[0] == "Relu";
  return run([&] {
    return nn::RNN(
        x.size(2), hidden,
        {.nonlinearity = is_relu ? Activation::ReLU : Activation::Tanh, .bidirectional = both});
  });
}

/// One step of a GRU with linear_before_reset = 0, which applies the reset gate before the product.
nn::LSTMState early_reset_step(const nn::RNNWeights& w, const Tensor& x, const Tensor& h) {
  const std::vector<Tensor> from_x = linear(x, w.weight_ih, {w.bias_ih}).chunk(3, 1);
  const auto from_state = [&](const Tensor& state, int gate) {
    const Tensor bias = w.bias_hh.defined() ? w.bias_hh.chunk(3)[gate] : Tensor();
    return linear(state, w.weight_hh.chunk(3)[gate], {bias, from_x[gate]});
  };
  const Tensor fresh = tanh(from_state(sigmoid(from_state(h, 0)) * h, 2));
  return {lerp(fresh, h, sigmoid(from_state(h, 1))), h};
}

/// One step of an LSTM with peephole connections.
nn::LSTMState peephole_step(const nn::RNNWeights& w, const Tensor& x, const nn::LSTMState& state,
                            const Tensor& peepholes) {
  const std::vector<Tensor> gates =
      linear(state.h, w.weight_hh, {w.bias_hh, linear(x, w.weight_ih, {w.bias_ih})}).chunk(4, 1);
  const Tensor cell = sigmoid(gates[1] + peepholes[2] * state.c) * state.c +
                      sigmoid(gates[0] + peepholes[0] * state.c) * tanh(gates[2]);
  return {sigmoid(gates[3] + peepholes[1] * cell) * tanh(cell), cell};
}

/// The same as `run_native_rnn`, for the two cells that PyTorch lacks.
nn::RNNResult run_stepwise_rnn(const Call& c, const std::vector<nn::RNNWeights>& weights,
                               const Tensor& x, const nn::RNNInputs& inputs) {
  const int64_t length = positive(x.size(0), "the number of steps");
  const Tensor blank = zeros({x.size(1), weights[0].weight_hh.size(1)}, {x.dtype(), x.device()});
  const Tensor lengths = inputs.lengths.defined() ? inputs.lengths.unsqueeze(1)
                                                  : tensor(length, {.device = x.device()});
  std::vector<Tensor> outputs;
  std::vector<Tensor> last_states;
  std::vector<Tensor> last_cells;
  for (int64_t way = 0; way < std::ssize(weights); ++way) {
    nn::LSTMState state{inputs.h_0.defined() ? inputs.h_0[way] : blank,
                        inputs.c_0.defined() ? inputs.c_0[way] : blank};
    std::vector<Tensor> states(length);
    for (int64_t i = 0; i < length; ++i) {
      const int64_t step = way == 0 ? i : length - 1 - i;
      const nn::LSTMState next =
          c.has(kPeepholes)
              ? peephole_step(weights[way], x[step], state,
                              c[kPeepholes][c[kPeepholes].size(0) == 1 ? 0 : way].view({3, -1}))
              : early_reset_step(weights[way], x[step], state.h);
      const Tensor active = lengths > step;
      state = {where(active, next.h, state.h), where(active, next.c, state.c)};
      states[step] = where(active, next.h, 0);
    }
    outputs.push_back(stack(states));
    // As in ONNX Runtime, a sequence of no steps ends in zeros, and not in its first state.
    last_states.push_back(where(lengths > 0, state.h, 0));
    last_cells.push_back(where(lengths > 0, state.c, 0));
  }
  return {cat(outputs, 2), stack(last_states), stack(last_cells)};
}

Values recur(const Call& c, int64_t gates) {
  for (const std::size_t input : {kSteps, kInputWeights, kStateWeights})
    check_rank(c[input], 3, 3, "each of the input and the weights");
  const int64_t hidden = positive(c[kStateWeights].size(2), "the hidden size");
  for (const std::size_t input : {kInputWeights, kStateWeights})
    check_count(c[input].size(1), checked_mul(gates, hidden), "each weight's second axis");
  const std::string_view direction = c.word("direction", "forward");
  // A reverse layer is rare, so it runs as a bidirectional one and keeps the second direction.
  const bool backward = direction == "reverse";
  const auto swapped = [&](const Tensor& x) {
    return x.defined() && c.flag("layout") ? x.transpose(0, 1) : x;
  };
  const auto first = [&](std::size_t input) {
    const Tensor state = swapped(c.optional(input));
    return backward && state.defined() ? cat({state, state}) : state;
  };
  std::vector weights{weights_of(c, gates, 0)};
  if (direction != "forward") weights.push_back(weights_of(c, gates, backward ? 0 : 1));

  const Tensor x = swapped(c[kSteps]);
  const nn::RNNInputs inputs{first(kFirstState), first(kFirstCell), c.optional(kLengths)};
  const bool is_foreign = c.has(kPeepholes) || (gates == 3 && !c.flag("linear_before_reset"));
  const auto [output, state, cell] = is_foreign ? run_stepwise_rnn(c, weights, x, inputs)
                                                : run_native_rnn(c, weights, gates, x, inputs);

  const auto kept = [&](const Tensor& y, int64_t axis) {
    return backward && y.defined() ? y.narrow(axis, 1, 1) : y;
  };
  const Tensor steps = kept(output.unflatten(2, {-1, hidden}), 2);
  Values results{c.flag("layout") ? steps.transpose(0, 1) : steps.transpose(1, 2),
                 swapped(kept(state, 0))};
  if (gates == 4) results.emplace_back(swapped(kept(cell, 0)));
  return results;
}

}  // namespace

#define WICK_RECURRENT_ATTRIBUTES "direction=forward|reverse|bidirectional hidden_size layout "

Operators recurrent_operators() {
  return {
      {"RNN", 6, WICK_RECURRENT_ATTRIBUTES "activations=Tanh|Tanh,Tanh|Relu|Relu,Relu",
       [](const Call& c) { return recur(c, 1); }},
      {"GRU", 6,
       WICK_RECURRENT_ATTRIBUTES
       "linear_before_reset activations=Sigmoid,Tanh|Sigmoid,Tanh,Sigmoid,Tanh",
       [](const Call& c) { return recur(c, 3); }},
      {"LSTM", 8,
       WICK_RECURRENT_ATTRIBUTES
       "input_forget=0 activations=Sigmoid,Tanh,Tanh|Sigmoid,Tanh,Tanh,Sigmoid,Tanh,Tanh",
       [](const Call& c) { return recur(c, 4); }},
  };
}

}  // namespace wick::onnx
