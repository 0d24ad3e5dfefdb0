#include <algorithm>

#include "models/hub/without_weights.hpp"
#include "models/onnx/operators/axes.hpp"
#include "models/onnx/operators/recurrent_cells.hpp"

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

Tensor with_gates_reordered(const Tensor& x, int64_t gates, int64_t axis) {
  const Tensor blocks = x.unflatten(axis, {gates, x.size(axis) / gates});
  std::vector<Tensor> parts;
  for (const int64_t gate : gate_order(gates)) parts.push_back(blocks.select(axis, gate));
  return cat(parts, axis);
}

/// Quantized weights are left as they are, and only tell the sizes.
nn::RNNWeights weights_of(const Call& c, int64_t gates, int64_t direction, bool are_quantized) {
  const auto reordered = [&](const Tensor& x) { return with_gates_reordered(x, gates, 0); };
  const auto weight = [&](std::size_t input) {
    return are_quantized ? c.given(input)[direction].t() : reordered(c[input][direction]);
  };
  const auto bias = [&](int64_t half) {
    return c.has(kBiases) ? reordered(c[kBiases][direction].view({2, -1})[half]) : Tensor();
  };
  return {weight(kInputWeights), weight(kStateWeights), bias(0), bias(1), {}};
}

/// One layer as PyTorch has it, with its steps first.
nn::RNNResult run_native_rnn(const std::vector<RecurrentCell>& cells, int64_t gates,
                             const Tensor& x, const nn::RNNInputs& inputs) {
  const auto run = [&](const auto& build) {
    auto network = models::without_weights(build);
    network.all_weights.clear();
    for (const RecurrentCell& cell : cells) network.all_weights.push_back(cell.weights());
    return network.forward(x, inputs);
  };
  const int64_t hidden = cells[0].weights().weight_hh.size(1);
  const bool both = cells.size() == 2;
  if (gates == 4) return run([&] { return nn::LSTM(x.size(2), hidden, {.bidirectional = both}); });
  if (gates == 3) return run([&] { return nn::GRU(x.size(2), hidden, {.bidirectional = both}); });
  return run([&] {
    return nn::RNN(x.size(2), hidden,
                   {.nonlinearity = *cells[0].native_activation(), .bidirectional = both});
  });
}

/// The same as `run_native_rnn`, for any cell, and for sequences of no steps too.
nn::RNNResult run_stepwise_rnn(const std::vector<RecurrentCell>& cells, const Tensor& x,
                               const nn::RNNInputs& inputs) {
  const int64_t length = x.size(0);
  const Tensor blank =
      zeros({x.size(1), cells[0].weights().weight_hh.size(1)}, {x.dtype(), x.device()});
  const Tensor lengths = inputs.lengths.defined() ? inputs.lengths.unsqueeze(1)
                                                  : tensor(length, {.device = x.device()});
  std::vector<Tensor> outputs;
  std::vector<Tensor> last_states;
  std::vector<Tensor> last_cells;
  for (int64_t way = 0; way < std::ssize(cells); ++way) {
    const Tensor projected = cells[way].sums_from(x, /*is_state=*/false);
    nn::LSTMState state{inputs.h_0.defined() ? inputs.h_0[way] : blank,
                        inputs.c_0.defined() ? inputs.c_0[way] : blank};
    std::vector<Tensor> states;
    for (int64_t i = 0; i < length && blank.numel() > 0; ++i) {
      const int64_t step = way == 0 ? i : length - 1 - i;
      const nn::LSTMState next = cells[way].step(projected[step], state);
      if (!inputs.lengths.defined()) {
        state = next;
        states.push_back(next.h);
        continue;
      }
      const Tensor active = lengths > step;
      state = {where(active, next.h, state.h), where(active, next.c, state.c)};
      states.push_back(where(active, next.h, 0));
    }
    if (way == 1) std::ranges::reverse(states);
    outputs.push_back(states.empty() ? blank.expand(joined({{length}, blank.shape()}))
                                     : stack(states));
    // As in ONNX Runtime, a sequence of no steps ends in zeros, and not in its first state.
    last_states.push_back(where(lengths > 0, state.h, 0));
    last_cells.push_back(where(lengths > 0, state.c, 0));
  }
  return {cat(outputs, 2), stack(last_states), stack(last_cells)};
}

/// Checks the sequences' lengths, and returns whether they all have a step.
bool has_no_empty_sequence(const Call& c, const Tensor& x) {
  if (!c.has(kLengths) || x.size(1) == 0) return x.size(0) > 0 && x.size(1) > 0;
  const Shape lengths = c.ints(kLengths);
  check_count(lengths.size(), x.size(1), "sequence_lens");
  const auto [shortest, longest] = std::ranges::minmax(lengths);
  if (shortest < 0 || longest > x.size(0))
    fail(ErrorKind::Value, "each of sequence_lens must be from 0 to {}", x.size(0));
  return shortest > 0;
}

}  // namespace

Values recur(const Call& c, int64_t gates, const WeightProduct& product) {
  for (const std::size_t input : {kSteps, kInputWeights, kStateWeights})
    check_rank(c[input], 3, 3, "each of the input and the weights");
  const int64_t gate_axis = product ? 2 : 1;
  const int64_t hidden = positive(c[kStateWeights].size(3 - gate_axis), "the hidden size");
  for (const std::size_t input : {kInputWeights, kStateWeights})
    check_count(c[input].size(gate_axis), checked_mul(gates, hidden),
                "each weight's axis of gates");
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
  const auto cell_for = [&](int64_t way) {
    RecurrentCell cell(c, gates, way, weights_of(c, gates, way, product != nullptr),
                       c.has(kPeepholes) ? c[kPeepholes][way].reshape({3, hidden}) : Tensor());
    if (!product) return cell;
    cell.product = [&product, gates, way](const Tensor& x, bool is_state) {
      return with_gates_reordered(product(x, way, is_state), gates, x.dim() - 1);
    };
    return cell;
  };
  std::vector cells{cell_for(0)};
  if (direction != "forward") cells.push_back(cell_for(backward ? 0 : 1));

  const Tensor x = swapped(c[kSteps]);
  const nn::RNNInputs inputs{first(kFirstState), first(kFirstCell), c.optional(kLengths)};
  const std::optional<Activation> native = cells[0].native_activation();
  const bool is_native =
      has_no_empty_sequence(c, x) && native && native == cells.back().native_activation();
  if (!is_native && is_half(x.dtype())) {
    Values results = recur(c.widened(), gates, product);
    for (Value& result : results) result = result.tensor.to(x.dtype());
    return results;
  }
  const auto [output, state, cell] =
      is_native ? run_native_rnn(cells, gates, x, inputs) : run_stepwise_rnn(cells, x, inputs);

  const auto kept = [&](const Tensor& y, int64_t axis) {
    return backward && y.defined() ? y.narrow(axis, 1, 1) : y;
  };
  const Tensor steps = kept(output.unflatten(2, {std::ssize(cells), hidden}), 2);
  Values results{c.flag("layout") ? steps.transpose(0, 1) : steps.transpose(1, 2),
                 swapped(kept(state, 0))};
  if (gates == 4) results.emplace_back(swapped(kept(cell, 0)));
  return results;
}

Operators recurrent_operators() {
  return {
      {"RNN", 6, WICK_RECURRENT_ATTRIBUTES, [](const Call& c) { return recur(c, 1); }},
      {"GRU", 6, WICK_RECURRENT_ATTRIBUTES "linear_before_reset",
       [](const Call& c) { return recur(c, 3); }},
      {"LSTM", 8, WICK_RECURRENT_ATTRIBUTES "input_forget",
       [](const Call& c) { return recur(c, 4); }},
  };
}

}  // namespace wick::onnx
