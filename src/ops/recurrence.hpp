// One layer of a recurrent network, in one direction, over a whole sequence.
#pragma once

#include "ops/op.hpp"

namespace wick::detail {
enum class Cell : std::uint8_t { Tanh, Relu, Gru, Lstm };
}

namespace wick {

using detail::Cell;

/// How many blocks of rows a cell's weights have.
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
  /// [L, N, 1] bools. Where one is false, `c` stays as it is, and `h` is finite but means nothing.
  OptionalTensor active;
};

struct Unrolled {
  /// `h` after each step.
  Tensor states;
  /// `c` after the last.
  OptionalTensor cell;
};

/// It is one node of the graph, and follows autocast.
Unrolled unroll(Cell cell, Recurrence in);

}  // namespace wick
