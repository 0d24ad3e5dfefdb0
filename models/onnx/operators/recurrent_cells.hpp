// The recurrent cells that PyTorch lacks, a step at a time: those with other activations, a clip,
// peepholes or coupled gates, and the GRU that resets before its product.
#pragma once

#include <wick/nn/recurrent.hpp>

#include "models/onnx/call.hpp"

#define WICK_RECURRENT_ATTRIBUTES                                                              \
  "activation_alpha activation_beta activations clip direction=forward|reverse|bidirectional " \
  "hidden_size layout "

namespace wick::onnx {

/// One of the functions that the attribute `activations` can name, with its alpha and beta.
struct CellActivation {
  Tensor operator()(const Tensor& x) const { return apply(x, alpha, beta); }

  /// In lower case.
  std::string_view name;
  Tensor (*apply)(const Tensor& x, double alpha, double beta);
  /// How many of alpha and beta it takes from the node's lists.
  int settings = 0;
  double alpha = 0;
  double beta = 0;
};

/// One direction of an RNN, a GRU or an LSTM, which have 1, 3 and 4 gates.
class RecurrentCell {
 public:
  /// The weights have PyTorch's order of gates. `peepholes` may be undefined.
  RecurrentCell(const Call& c, int64_t gates, int64_t direction, nn::RNNWeights weights,
                Tensor peepholes);

  [[nodiscard]] const nn::RNNWeights& weights() const { return weights_; }
  /// If PyTorch has this cell, the activation of its new state.
  [[nodiscard]] std::optional<Activation> native_activation() const;
  /// `x` is one step's input, after its own weight and bias.
  [[nodiscard]] nn::LSTMState step(const Tensor& x, const nn::LSTMState& state) const;
  /// The input or the state times its weight, plus its bias and an optional term.
  [[nodiscard]] Tensor sums_from(const Tensor& x, bool is_state,
                                 const OptionalTensor& term = {}) const;

  /// If set, this stands in for the products with the two weights.
  std::function<Tensor(const Tensor& x, bool is_state)> product;

 private:
  [[nodiscard]] Tensor clipped(std::size_t activation, const Tensor& x) const;
  [[nodiscard]] Tensor gru_step(const Tensor& x, const Tensor& h) const;
  [[nodiscard]] nn::LSTMState lstm_step(const Tensor& sums, const Tensor& cell) const;

  int64_t gates_;
  nn::RNNWeights weights_;
  Tensor peepholes_;
  std::vector<CellActivation> activations_;
  std::optional<double> clip_;
  bool couples_gates_;
  bool resets_first_;
};

/// Multiplies the input or the state by one direction's weight. The gates are in ONNX's order.
using WeightProduct = std::function<Tensor(const Tensor& x, int64_t direction, bool is_state)>;

/// Runs an RNN, a GRU or an LSTM. With `product`, it is an LSTM whose weights are quantized, and
/// are [directions, inputs, 4 * hidden].
Values recur(const Call& c, int64_t gates, const WeightProduct& product = {});

}  // namespace wick::onnx
