// The fused pointwise part of one LSTM step, forward and backward, with one thread for each element
// of the state. The matrix products are separate GEMMs.
//
//   c = sigmoid(forget) * previous_c + sigmoid(input) * tanh(candidate)
//   h = sigmoid(output) * tanh(c)
#include "gpu/families.hpp"
#include "gpu/kernels/elements.hpp"

namespace wick::gpu {
namespace {

template <class T>
struct LstmBody {
  WICK_DEVICE void operator()(int64_t at) const {
    // A row of gates is four times as long as a row of the state. This is the element's input gate.
    const int64_t first = at + at / width * 3 * width;
    const T input = formulas::Sigmoid::apply(sum_at(first));
    const T forget = formulas::Sigmoid::apply(sum_at(first + width));
    const T candidate = formulas::Tanh::apply(sum_at(first + 2 * width));
    const T output = formulas::Sigmoid::apply(sum_at(first + 3 * width));
    const T cell = forget * previous_c.get<T>(at) + input * candidate;
    gates.set(first, input);
    gates.set(first + width, forget);
    gates.set(first + 2 * width, candidate);
    gates.set(first + 3 * width, output);
    c.set(at, cell);
    h.set(at, output * formulas::Tanh::apply(cell));
  }

  [[nodiscard]] WICK_DEVICE T sum_at(int64_t at) const {
    return from_input.get<T>(at) + from_state.get<T>(at);
  }

  FloatMemory gates;
  FloatMemory c;
  FloatMemory h;
  FloatMemory from_input;
  FloatMemory from_state;
  FloatMemory previous_c;
  int64_t width;
};

template <class T>
struct LstmGradBody {
  WICK_DEVICE void operator()(int64_t at) const {
    const int64_t first = at + at / width * 3 * width;
    const T input = gates.get<T>(first);
    const T forget = gates.get<T>(first + width);
    const T candidate = gates.get<T>(first + 2 * width);
    const T output = gates.get<T>(first + 3 * width);
    const T squashed = formulas::Tanh::apply(c.get<T>(at));
    const T dstate = dh.get<T>(at);
    const T dcell = dc.get<T>(at) + formulas::TanhGrad::apply(dstate * output, squashed);
    dsums.set(first, formulas::SigmoidGrad::apply(dcell * candidate, input));
    dsums.set(first + width, formulas::SigmoidGrad::apply(dcell * previous_c.get<T>(at), forget));
    dsums.set(first + 2 * width, formulas::TanhGrad::apply(dcell * input, candidate));
    dsums.set(first + 3 * width, formulas::SigmoidGrad::apply(dstate * squashed, output));
    dprevious_c.set(at, dcell * forget);
  }

  FloatMemory dsums;
  FloatMemory dprevious_c;
  FloatMemory gates;
  FloatMemory previous_c;
  FloatMemory c;
  FloatMemory dh;
  FloatMemory dc;
  int64_t width;
};

}  // namespace

// The operands are gates, c, h <- from_input, from_state, previous_c, or backward
// dsums, dprevious_c <- gates, previous_c, c, dh, dc.
void run(Queue& queue, const kernel::LstmGates& gates, const Operands& operands) {
  const View& c = operands.out(1);
  visit_float(c.dtype, [&]<class T>(T) {
    if (gates.backward) {
      launch(queue, c.count,
             LstmGradBody<T>{.dsums = operands.out(0),
                             .dprevious_c = operands.out(1),
                             .gates = operands.in(0),
                             .previous_c = operands.in(1),
                             .c = operands.in(2),
                             .dh = operands.in(3),
                             .dc = operands.in(4),
                             .width = c.sizes[1]});
    } else {
      launch(queue, c.count,
             LstmBody<T>{operands.out(), c, operands.out(2), operands.in(0), operands.in(1),
                         operands.in(2), c.sizes[1]});
    }
  });
}

}  // namespace wick::gpu
