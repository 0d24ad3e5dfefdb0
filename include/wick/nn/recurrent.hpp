// Recurrent layers. A sequence is [L, N, input_size], or [N, L, input_size] with `batch_first`. A
// cell takes one step, from [N, input_size]. Both also take an input with no batch dimension.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/activation.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace wick::detail {
enum class Cell : std::uint8_t;
}

namespace wick::nn {

struct RNNOptions {
  std::int64_t num_layers = 1;
  /// The activation, which is tanh or ReLU.
  Activation nonlinearity = Activation::Tanh;
  bool bias = true;
  bool batch_first = false;
  /// The probability of dropout between one layer and the next.
  double dropout = 0;
  bool bidirectional = false;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// The source of the initial parameters, and of dropout.
  std::optional<Generator> generator = {};
};

struct LSTMOptions {
  std::int64_t num_layers = 1;
  bool bias = true;
  bool batch_first = false;
  /// The probability of dropout between one layer and the next.
  double dropout = 0;
  bool bidirectional = false;
  /// If it is not 0, each hidden state is projected down to this size.
  std::int64_t proj_size = 0;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// The source of the initial parameters, and of dropout.
  std::optional<Generator> generator = {};
};

struct GRUOptions {
  std::int64_t num_layers = 1;
  bool bias = true;
  bool batch_first = false;
  /// The probability of dropout between one layer and the next.
  double dropout = 0;
  bool bidirectional = false;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  /// The source of the initial parameters, and of dropout.
  std::optional<Generator> generator = {};
};

/// The parameters of a cell, or of one layer in one direction.
struct RNNWeights {
  Tensor weight_ih;
  Tensor weight_hh;
  OptionalTensor bias_ih;
  OptionalTensor bias_hh;
  OptionalTensor weight_hr;
};

struct RNNInputs {
  /// The initial hidden states, as [layers * directions, N, width]. The default is zeros.
  OptionalTensor h_0 = {};
  /// An LSTM's initial cell states, as [layers * directions, N, hidden_size]. The default is zeros.
  OptionalTensor c_0 = {};
  /// The length of each sequence, as [N] integers from 1 to L, on any device. The input past a
  /// sequence's end is ignored, and the output there is zeros.
  OptionalTensor lengths = {};
};

struct RNNResult {
  /// The last layer's hidden state at each step, with both directions concatenated.
  Tensor output;
  /// Each layer's hidden state after each sequence's last step.
  Tensor h_n;
  /// Each layer's final cell state. Only an LSTM has one.
  OptionalTensor c_n;
};

/// The base of `RNN`, `LSTM` and `GRU`. The input is [L, N, input_size], or [N, L, input_size] with
/// `batch_first`. If the input has no batch dimension, neither do the states.
class WICK_API RNNBase : public Module {
 public:
  void members(Members& member) override;
  /// Runs over whole sequences. It gives the last layer's output at each step, and each layer's
  /// final states.
  [[nodiscard]] RNNResult forward(const Tensor& x, const RNNInputs& inputs = {}) const;
  /// Calls `forward`, then runs the forward hooks on its output.
  [[nodiscard]] RNNResult operator()(const Tensor& x, const RNNInputs& inputs = {}) const;

  /// The weights, ordered by layer and then by direction.
  std::vector<RNNWeights> all_weights;

 protected:
  RNNBase(const char* name, detail::Cell cell, std::int64_t input_size, std::int64_t hidden_size,
          const LSTMOptions& options);

 private:
  const char* name_;
  detail::Cell cell_;
  std::int64_t input_size_;
  std::int64_t hidden_size_;
  LSTMOptions options_;
};

/// A stack of Elman recurrent layers.
struct WICK_API RNN : RNNBase {
  RNN(std::int64_t input_size, std::int64_t hidden_size, const RNNOptions& options = {});
};

/// A stack of long short-term memory layers.
struct WICK_API LSTM : RNNBase {
  LSTM(std::int64_t input_size, std::int64_t hidden_size, const LSTMOptions& options = {});
};

/// A stack of gated recurrent units.
struct WICK_API GRU : RNNBase {
  GRU(std::int64_t input_size, std::int64_t hidden_size, const GRUOptions& options = {});
};

struct RNNCellOptions {
  bool bias = true;
  /// The activation, which is tanh or ReLU.
  Activation nonlinearity = Activation::Tanh;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
};

struct GatedCellOptions {
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
};

struct LSTMState {
  /// The hidden state. The default is zeros.
  OptionalTensor h = {};
  /// The cell state. The default is zeros.
  OptionalTensor c = {};
};

/// The base of the recurrent cells. The input is [N, input_size] or [input_size], and the state has
/// a batch dimension only if the input does.
class WICK_API RNNCellBase : public Module, public RNNWeights {
 public:
  void members(Members& member) override;

 protected:
  RNNCellBase(const char* name, detail::Cell cell, std::int64_t input_size,
              std::int64_t hidden_size, const GatedCellOptions& options);

  [[nodiscard]] LSTMState step(const Tensor& x, const LSTMState& state) const;

 private:
  const char* name_;
  detail::Cell cell_;
  std::int64_t input_size_;
  std::int64_t hidden_size_;
};

/// One step of an `RNN`.
class WICK_API RNNCell : public RNNCellBase {
 public:
  RNNCell(std::int64_t input_size, std::int64_t hidden_size, const RNNCellOptions& options = {});

  /// Computes one time step, and returns the next hidden state. An omitted state is zeros.
  [[nodiscard]] Tensor forward(const Tensor& x, const OptionalTensor& h = {}) const {
    return step(x, {h}).h;
  }
  [[nodiscard]] Tensor operator()(const Tensor& x, const OptionalTensor& h = {}) const {
    return run_with_hooks({x, h}, [&](const auto& in) { return forward(in[0], in[1]); });
  }
};

/// One step of a `GRU`.
class WICK_API GRUCell : public RNNCellBase {
 public:
  GRUCell(std::int64_t input_size, std::int64_t hidden_size, const GatedCellOptions& options = {});

  /// Computes one time step, and returns the next hidden state. An omitted state is zeros.
  [[nodiscard]] Tensor forward(const Tensor& x, const OptionalTensor& h = {}) const {
    return step(x, {h}).h;
  }
  [[nodiscard]] Tensor operator()(const Tensor& x, const OptionalTensor& h = {}) const {
    return run_with_hooks({x, h}, [&](const auto& in) { return forward(in[0], in[1]); });
  }
};

/// One step of an `LSTM`.
class WICK_API LSTMCell : public RNNCellBase {
 public:
  LSTMCell(std::int64_t input_size, std::int64_t hidden_size, const GatedCellOptions& options = {});

  /// Computes one time step, and returns the next hidden and cell states. An omitted state is
  /// zeros.
  [[nodiscard]] LSTMState forward(const Tensor& x, const LSTMState& state = {}) const {
    return step(x, state);
  }
  /// Calls `forward`, then runs the forward hooks on `h`.
  [[nodiscard]] LSTMState operator()(const Tensor& x, const LSTMState& state = {}) const;
};

}  // namespace wick::nn
