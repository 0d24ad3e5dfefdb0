// The fused pointwise part of one LSTM step, forward and backward: the gates' activations, and the
// updates of the cell and the hidden state. Threads split the batch, and simd/lstm-inl.hpp computes
// each row. The matrix products are separate GEMMs.
//
//   forward:   gates, c, h <- from_input, from_state, previous_c
//   backward:  dsums, dprevious_c <- gates, previous_c, c, dh, dc
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {

void run(const kernel::LstmGates& gates, const Operands& operands) {
  const int64_t width = operands.out(1).sizes[1];
  visit_float(operands.out().dtype, [&]<class T>(T) {
    // One element of the state costs about as much as 16 elements of a plain elementwise op.
    parallel_for(operands.out(1).sizes[0], grain_for(16 * width), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const auto out = [&](int i) {
          return operands.out(i).as<T>() + row * operands.out(i).sizes[1];
        };
        const auto in = [&](int i) {
          return operands.in(i).as<T>() + row * operands.in(i).sizes[1];
        };
        if (gates.backward) {
          routines<T>().lstm_gates_grad(out(0), out(1), in(0), in(1), in(2), in(3), in(4), width);
        } else {
          routines<T>().lstm_gates(out(0), out(1), out(2), in(0), in(1), in(2), width);
        }
      }
    });
  });
}

}  // namespace wick::cpu
