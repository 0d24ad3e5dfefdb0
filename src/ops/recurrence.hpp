// One layer of a recurrent network, in one direction, over a whole sequence.
#pragma once

#include "ops/op.hpp"

namespace wick::detail {
enum class Cell : std::uint8_t { Tanh, Relu, Gru, Lstm };
}

namespace wick {

using detail::Cell;

/// The number of gates, each of which has a block of rows in the cell's weights.
constexpr int64_t gate_count(Cell cell) {
  if (cell == Cell::Lstm) return 4;
  return cell == Cell::Gru ? 3 : 1;
}

/// The input is [L, N, width], with L at least 1, and the states are [N, width].
struct Recurrence {
  Tensor x;
  Tensor h;
  OptionalTensor c;
  Tensor weight_ih;
  Tensor weight_hh;
  OptionalTensor bias_ih;
  OptionalTensor bias_hh;
  OptionalTensor weight_hr;
  /// Bools of [L, N, 1] that are false past a sequence's end. There `c` stays as it is, and `h` is
  /// finite but meaningless.
  OptionalTensor active;
};

struct Unrolled {
  /// The hidden state `h` after each step.
  Tensor states;
  /// An LSTM's cell state `c` after the last step.
  OptionalTensor cell;
};

/// Runs the layer over all time steps, as one autograd node. It follows autocast.
Unrolled unroll(Cell cell, Recurrence in);

}  // namespace wick
