// RNN, GRU and LSTM layers, with backpropagation through time (BPTT) in one autograd node. Only the
// matmul with the hidden state must run step by step. The input projection, and each weight's
// gradient, is one matmul over all time steps.
#include "ops/recurrence.hpp"

#include <array>
#include <limits>

#include "ops/activation.hpp"

namespace wick {
namespace {

/// The node's inputs, in order. It saves them, then `active`, the states, and
/// `Trace::for_backward`.
constexpr std::array kInputs{&Recurrence::x,         &Recurrence::h,         &Recurrence::c,
                             &Recurrence::weight_ih, &Recurrence::weight_hh, &Recurrence::bias_ih,
                             &Recurrence::bias_hh,   &Recurrence::weight_hr};

struct Trace {
  Unrolled result;
  /// A GRU saves the members of `GruGates` here. An LSTM saves its gates, its cell states, and its
  /// hidden states before any projection.
  std::vector<Tensor> for_backward = {};
};

Activation activation_of(Cell cell) {
  return cell == Cell::Relu ? Activation::ReLU : Activation::Tanh;
}

int64_t hidden_size(Cell cell, const Recurrence& in) {
  return (cell == Cell::Lstm ? in.c : in.h).size(1);
}

/// The input projection: what the input adds to the gates' pre-activations at every step.
Tensor input_sums(Cell cell, const Recurrence& in) {
  // A GRU multiplies part of `bias_hh` by the reset gate, so that bias cannot be added in advance.
  const Tensor bias =
      cell == Cell::Gru || !in.bias_hh.defined() ? in.bias_ih : in.bias_ih + in.bias_hh;
  Tensor sums = linear(in.x, in.weight_ih, {bias});
  if (!in.active.defined()) return sums;
  // Past a sequence's end, every gate is saturated shut but the second (an LSTM's forget gate, a
  // GRU's update gate), which carries the state over. A saturated gate has no gradient.
  constexpr double kOpen = std::numeric_limits<double>::infinity();
  const Tensor idle =
      full({gate_count(cell), hidden_size(cell, in)}, -kOpen, {sums.dtype(), sums.device()});
  if (gate_count(cell) > 1) fill_(idle[1], kOpen);
  return contiguous(where(in.active, sums, flatten(idle)));
}

Trace unroll_plain(Cell cell, const Recurrence& in) {
  std::vector<Tensor> states;
  for (const Tensor& sums : unbind(input_sums(cell, in))) {
    states.push_back(linear(states.empty() ? in.h : states.back(), in.weight_hh,
                            {{}, sums, activation_of(cell)}));
  }
  return {{stack(states), {}}};
}

struct GruGates {
  Tensor reset;
  Tensor update;
  Tensor candidate;
  /// The hidden state's term in the candidate's pre-activation, before the reset gate scales it.
  Tensor hidden_term;
};

Trace unroll_gru(const Recurrence& in, bool keeps) {
  const int64_t hidden = in.h.size(1);
  std::vector<Tensor> states;
  std::array<std::vector<Tensor>, 4> for_backward;
  for (const Tensor& sums : unbind(input_sums(Cell::Gru, in))) {
    const Tensor h = states.empty() ? in.h : states.back();
    const std::vector<Tensor> from_input = split(sums, 2 * hidden, 1);
    const std::vector<Tensor> from_state =
        split(linear(h, in.weight_hh, {in.bias_hh}), 2 * hidden, 1);
    const std::vector<Tensor> gates = split(sigmoid(from_input[0] + from_state[0]), hidden, 1);
    const Tensor candidate = tanh(addcmul(from_input[1], gates[0], from_state[1]));
    states.push_back(lerp(candidate, h, gates[1]));
    const std::array step{gates[0], gates[1], candidate, from_state[1]};
    for (std::size_t i = 0; keeps && i < step.size(); ++i) for_backward[i].push_back(step[i]);
  }
  Trace trace{{stack(states), {}}};
  for (std::size_t i = 0; keeps && i < for_backward.size(); ++i)
    trace.for_backward.push_back(stack(for_backward[i]));
  return trace;
}

Tensor projected(const Tensor& h, const Recurrence& in) {
  return in.weight_hr.defined() ? linear(h, in.weight_hr) : h;
}

Trace unroll_lstm(const Recurrence& in) {
  const Tensor gates = input_sums(Cell::Lstm, in);
  const Tensor cells =
      allocate({gates.size(0), in.c.size(0), in.c.size(1)}, gates.dtype(), gates.device());
  const Tensor outputs = allocate_like(cells, cells.dtype());
  std::vector<Tensor> states;
  Tensor c = contiguous(in.c);
  for (int64_t step = 0; step < gates.size(0); ++step) {
    const Tensor own = gates[step];
    const Tensor from_state = linear(step == 0 ? in.h : states.back(), in.weight_hh);
    const Tensor previous = std::exchange(c, cells[step]);
    const Tensor output = outputs[step];
    launch(kernel::LstmGates{}, {own, c, output}, {own, from_state, previous});
    states.push_back(projected(output, in));
  }
  return {{in.weight_hr.defined() ? stack(states) : alias(outputs), clone(c)},
          {gates, cells, outputs}};
}

/// Computes what `unroll_lstm` does, from ops that can be differentiated again.
Trace compose_lstm(const Recurrence& in) {
  std::vector<Tensor> states;
  Tensor c = in.c;
  for (const Tensor& sums : unbind(input_sums(Cell::Lstm, in))) {
    const std::vector<Tensor> gates = chunk(
        linear(states.empty() ? in.h : states.back(), in.weight_hh, {.residual = sums}), 4, 1);
    c = sigmoid(gates[1]) * c + sigmoid(gates[0]) * tanh(gates[2]);
    states.push_back(projected(sigmoid(gates[3]) * tanh(c), in));
  }
  return {{stack(states), c}};
}

Trace run_forward(Cell cell, const Recurrence& in, bool keeps) {
  if (cell == Cell::Lstm) return is_grad_enabled() ? compose_lstm(in) : unroll_lstm(in);
  return cell == Cell::Gru ? unroll_gru(in, keeps) : unroll_plain(cell, in);
}

/// For gradients of higher order: runs forward again while recording, and differentiates that.
Gradients composed_gradients(Cell cell, Recurrence in, const Gradients& grads, const Needs& needs) {
  std::vector<Tensor> wanted;
  for (std::size_t i = 0; i < kInputs.size(); ++i) {
    // Each input is differentiated through a new view. Otherwise an input that another was computed
    // from would also collect that one's gradient.
    if (Tensor& input = in.*kInputs[i]; needs[i])
      wanted.push_back(input = view(input, input.shape()));
  }
  const auto [states, c] = run_forward(cell, in, false).result;
  std::vector<Tensor> outputs{states};
  std::vector<Tensor> upstream{grads[0]};
  if (c.defined() && c.requires_grad()) {
    outputs.push_back(c);
    upstream.push_back(grads[1]);
  }
  const std::vector<Tensor> found =
      grad(outputs, wanted, {.grad_outputs = upstream, .create_graph = true});
  Gradients all;
  for (auto next = found.begin(); const bool needed : needs)
    all.push_back(needed ? *next++ : Tensor());
  return all;
}

/// Runs backward through the time steps, from the last to the first.
class BackwardThroughTime {
 public:
  BackwardThroughTime(Cell cell, const Recurrence& in, const Trace& trace, const Gradients& grads)
      : in_(in),
        trace_(trace),
        dstates_(grads[0]),
        steps_(in.x.size(0)),
        previous_(cat({unsqueeze(in.h, 0), narrow(trace.result.states, 0, 0, steps_ - 1)})),
        dh_(dstates_[-1]) {
    if (cell == Cell::Lstm) {
      through_lstm(grads[1]);
    } else if (cell == Cell::Gru) {
      through_gru();
    } else {
      through_plain(activation_of(cell));
    }
  }

  [[nodiscard]] Gradients gradients(const Needs& needs) const {
    const auto outer = [](const Tensor& grad, const Tensor& x) {
      return matmul(t(flatten(grad, 0, 1)), flatten(x, 0, 1));
    };
    Gradients grads{{}, dh_, dc_, {}, {}, {}, {}, {}};
    if (needs[0]) grads[0] = matmul(dinput_sums_, in_.weight_ih);
    if (needs[3]) grads[3] = outer(dinput_sums_, in_.x);
    if (needs[4]) grads[4] = outer(dstate_sums_, previous_);
    if (needs[5] || needs[6]) grads[5] = sum(dinput_sums_, {0, 1});
    if (needs[6])
      grads[6] = dstate_sums_.is_same(dinput_sums_) ? grads[5] : sum(dstate_sums_, {0, 1});
    if (needs[7])
      grads[7] = outer(stack({dh_of_steps_.rbegin(), dh_of_steps_.rend()}), trace_.for_backward[2]);
    return grads;
  }

 private:
  /// Makes `dh_` the gradient of the state before `step`. `direct` is the part of that gradient
  /// that bypasses the matmul with `weight_hh`.
  void step_back(int64_t step, const Tensor& dsums, OptionalTensor direct = {}) {
    if (step > 0) direct = direct.defined() ? direct + dstates_[step - 1] : dstates_[step - 1];
    dh_ = linear(dsums, t(in_.weight_hh), {.residual = direct});
  }

  void through_plain(Activation activation) {
    std::vector<Tensor> dsums(steps_);
    for (int64_t step = steps_ - 1; step >= 0; --step) {
      dsums[step] = activation_gradient(dh_, trace_.result.states[step], activation);
      step_back(step, dsums[step]);
    }
    dinput_sums_ = dstate_sums_ = stack(dsums);
  }

  void through_gru() {
    const auto [reset, update, candidate, hidden_term] =
        GruGates{trace_.for_backward[0], trace_.for_backward[1], trace_.for_backward[2],
                 trace_.for_backward[3]};
    // Each pre-activation's gradient is the state's gradient times a factor, and the factors can be
    // computed for all steps at once.
    const Tensor of_candidate = activation_gradient(1 - update, candidate, Activation::Tanh);
    const Tensor dsums = contiguous(
        stack({activation_gradient(of_candidate * hidden_term, reset, Activation::Sigmoid),
               activation_gradient(previous_ - candidate, update, Activation::Sigmoid),
               of_candidate * reset},
              2));
    for (int64_t step = steps_ - 1; step >= 0; --step) {
      mul_(of_candidate[step], dh_);
      step_back(step, flatten(mul_(dsums[step], unsqueeze(dh_, 1)), 1), dh_ * update[step]);
    }
    dstate_sums_ = flatten(dsums, 2);
    dinput_sums_ = cat({flatten(narrow(dsums, 2, 0, 2), 2), of_candidate}, 2);
  }

  void through_lstm(const Tensor& dcell) {
    const Tensor& gates = trace_.for_backward[0];
    const Tensor& cells = trace_.for_backward[1];
    const bool projects = in_.weight_hr.defined();
    dinput_sums_ = dstate_sums_ = allocate_like(gates, gates.dtype());
    dc_ = copy_(allocate(dcell.shape(), dcell.dtype(), dcell.device()), dcell);
    for (int64_t step = steps_ - 1; step >= 0; --step) {
      if (projects) dh_of_steps_.push_back(dh_);
      const Tensor doutput = projects ? linear(dh_, t(in_.weight_hr)) : contiguous(dh_);
      const Tensor dsums = dstate_sums_[step];
      launch(
          kernel::LstmGates{.backward = true}, {dsums, dc_},
          {gates[step], step > 0 ? cells[step - 1] : contiguous(in_.c), cells[step], doutput, dc_});
      step_back(step, dsums);
    }
  }

  const Recurrence& in_;
  const Trace& trace_;
  Tensor dstates_;
  int64_t steps_;
  /// The state that each step starts from.
  Tensor previous_;
  Tensor dh_;
  Tensor dc_;
  Tensor dinput_sums_;
  Tensor dstate_sums_;
  /// Each step's `dh_`, from the last step to the first, for the gradient of `weight_hr`.
  std::vector<Tensor> dh_of_steps_;
};

/// A layer's weights are public members, so a user may have replaced them with others.
void check_recurrence_operands(Cell cell, const Recurrence& in) {
  check_floating(in.x, "the input");
  const auto check = [&](const Tensor& x, const Shape& shape, const char* name) {
    if (x.dtype() != in.x.dtype())
      fail(ErrorKind::DType, "the input is {}, but {} is {}", in.x.dtype(), name, x.dtype());
    check_shape(x, shape, name);
  };
  const int64_t hidden = hidden_size(cell, in);
  const int64_t rows = gate_count(cell) * hidden;
  const int64_t width = in.h.size(1);
  check(in.weight_ih, {rows, in.x.size(2)}, "weight_ih");
  check(in.weight_hh, {rows, width}, "weight_hh");
  if (in.bias_ih.defined() || in.bias_hh.defined()) {
    check(in.bias_ih, {rows}, "bias_ih");
    check(in.bias_hh, {rows}, "bias_hh");
  }
  if (in.weight_hr.defined() || width != hidden) {
    if (cell != Cell::Lstm) fail(ErrorKind::Value, "only an LSTM has weight_hr");
    check(in.weight_hr, {width, hidden}, "weight_hr");
  }
  check(in.h, {in.x.size(1), width}, "the hidden state");
  if (cell == Cell::Lstm) check(in.c, {in.x.size(1), hidden}, "the cell state");
}

void follow_autocast(Recurrence& in) {
  Caster caster;
  for (const auto input : kInputs) caster.see(in.*input);
  if (!caster.decide(CastPolicy::Lower)) return;
  for (const auto input : kInputs) in.*input = caster.cast(in.*input);
}

}  // namespace

Unrolled unroll(Cell cell, Recurrence in) {
  follow_autocast(in);
  check_recurrence_operands(cell, in);
  in.x = contiguous(in.x);
  std::vector<TensorRef> inputs;
  for (const auto input : kInputs) inputs.emplace_back(in.*input);
  const bool recorded = is_recorded(inputs);
  const Trace trace = [&] {
    const NoGrad no_grad;
    return run_forward(cell, in, recorded);
  }();
  if (!recorded) return trace.result;

  std::vector<TensorRef> outputs{trace.result.states};
  if (cell == Cell::Lstm) outputs.emplace_back(trace.result.cell);
  std::vector<TensorRef> saved = inputs;
  saved.insert(saved.end(), {in.active, trace.result.states});
  saved.insert(saved.end(), trace.for_backward.begin(), trace.for_backward.end());
  record_node(running_op(), outputs, inputs, saved,
              [cell](const Gradients& grads, const Needs& needs, const std::vector<Tensor>& saved) {
                Recurrence in;
                auto next = saved.begin();
                for (const auto input : kInputs) in.*input = *next++;
                in.active = *next++;
                if (is_grad_enabled()) return composed_gradients(cell, in, grads, needs);
                const Trace trace{{*next, {}}, {next + 1, saved.end()}};
                return BackwardThroughTime(cell, in, trace, grads).gradients(needs);
              });
  return trace.result;
}

}  // namespace wick
