// Recurrent layers and cells. `unroll` runs one layer in one direction, and this file adds
// stacking, bidirectionality and variable sequence lengths.
#include <wick/nn/recurrent.hpp>

#include "nn/parameters.hpp"
#include "ops/positions.hpp"
#include "ops/recurrence.hpp"
#include "ops/require.hpp"

namespace wick::nn {
namespace {

Cell cell_of(Activation nonlinearity, const char* name) {
  const Op op(name);
  if (nonlinearity != Activation::Tanh && nonlinearity != Activation::ReLU)
    fail(ErrorKind::Value, "the nonlinearity must be tanh or relu");
  return nonlinearity == Activation::Tanh ? Cell::Tanh : Cell::Relu;
}

template <class Options>
LSTMOptions without_projection(const Options& options) {
  return {options.num_layers, options.bias,          options.batch_first,
          options.dropout,    options.bidirectional, 0,
          options.device,     options.dtype,         options.generator};
}

RNNWeights drawn_weights(const ParameterMaker& make, Cell cell, int64_t inputs, int64_t hidden,
                         int64_t projected, bool bias) {
  check_positive(inputs, "input_size");
  check_positive(hidden, "hidden_size");
  const int64_t rows = checked_mul(gate_count(cell), hidden);
  RNNWeights weights;
  weights.weight_ih = make.by_fan_in({rows, inputs}, hidden);
  weights.weight_hh = make.by_fan_in({rows, projected > 0 ? projected : hidden}, hidden);
  if (bias) {
    weights.bias_ih = make.by_fan_in({rows}, hidden);
    weights.bias_hh = make.by_fan_in({rows}, hidden);
  }
  if (projected > 0) weights.weight_hr = make.by_fan_in({projected, hidden}, hidden);
  return weights;
}

void name_weights(Members& member, RNNWeights& weights, const std::string& suffix) {
  member("weight_ih" + suffix, weights.weight_ih);
  member("weight_hh" + suffix, weights.weight_hh);
  member("bias_ih" + suffix, weights.bias_ih);
  member("bias_hh" + suffix, weights.bias_hh);
  member("weight_hr" + suffix, weights.weight_hr);
}

Unrolled unroll_with(const RNNWeights& weights, Cell cell, const Tensor& x, const LSTMState& state,
                     const Tensor& active) {
  return unroll(cell, {x, state.h, state.c, weights.weight_ih, weights.weight_hh, weights.bias_ih,
                       weights.bias_hh, weights.weight_hr, active});
}

/// Returns the initial state in `shape`, whose second to last dimension is the batch. For unbatched
/// input, `given` lacks that dimension.
Tensor starting_state(const OptionalTensor& given, const Shape& shape, const Tensor& x,
                      bool batched, const char* name) {
  if (!given.defined()) return zeros_for(shape, x);
  Shape expected = shape;
  if (!batched) expected.erase(expected.end() - 2);
  check_shape(given, expected, name);
  return batched ? given : unsqueeze(given, -2);
}

/// Handles the variable sequence lengths of a padded [L, N, ...] batch.
class Ends {
 public:
  Ends(const OptionalTensor& lengths, const Tensor& x) {
    if (!lengths.defined()) return;
    if (is_inexact(lengths.dtype()) || lengths.dtype() == DType::Bool)
      fail(ErrorKind::DType, "lengths must be integers, not {}", lengths.dtype());
    check_shape(lengths, {x.size(1)}, "lengths, with one for each sequence,");
    const Tensor wide = to(lengths, DType::Int64);
    require_all(logical_and(wide >= 1, wide <= x.size(0)),
                "each length must be from 1 to the input's number of steps");
    last_ = reshape(to(wide, x.device()) - 1, {1, x.size(1), 1});
    const Tensor steps = reshape(positions_below(x.size(0), x), {x.size(0), 1, 1});
    active_ = steps <= last_;
    mirrored_ = where(active_, last_ - steps, steps);
  }

  [[nodiscard]] const Tensor& active() const { return active_; }

  /// Returns `x` with zeros past the end of each sequence.
  [[nodiscard]] Tensor trimmed(const Tensor& x) const {
    return last_.defined() ? where(active_, x, 0) : x;
  }

  /// Reverses each sequence, and leaves its padding at the end.
  [[nodiscard]] Tensor reversed(const Tensor& x) const {
    return last_.defined() ? gather(x, 0, expand_as(mirrored_, x)) : flip(x, 0);
  }

  [[nodiscard]] Tensor last_step(const Tensor& x) const {
    return last_.defined() ? squeeze(gather(x, 0, expand(last_, {1, -1, x.size(2)})), 0) : x[-1];
  }

 private:
  Tensor last_;
  Tensor active_;
  Tensor mirrored_;
};

}  // namespace

RNNBase::RNNBase(const char* name, Cell cell, int64_t input_size, int64_t hidden_size,
                 const LSTMOptions& options)
    : name_(name),
      cell_(cell),
      input_size_(input_size),
      hidden_size_(hidden_size),
      options_(options) {
  const ParameterMaker make(name, options);
  check_positive(options.num_layers, "num_layers");
  check_probability(options.dropout, "dropout");
  const int64_t projected = options.proj_size;
  if (projected < 0 || (projected > 0 && projected >= hidden_size)) {
    fail(ErrorKind::Value, "proj_size must be from 0 to below hidden_size, which is {}, not {}",
         hidden_size, projected);
  }
  const int64_t directions = options.bidirectional ? 2 : 1;
  for (int64_t i = 0; i < checked_mul(options.num_layers, directions); ++i) {
    const int64_t inputs =
        i < directions ? input_size : directions * (projected > 0 ? projected : hidden_size);
    all_weights.push_back(drawn_weights(make, cell, inputs, hidden_size, projected, options.bias));
  }
}

void RNNBase::members(Members& member) {
  const std::size_t directions = options_.bidirectional ? 2 : 1;
  for (std::size_t i = 0; i < all_weights.size(); ++i) {
    name_weights(member, all_weights[i],
                 text("_l{}{}", i / directions, i % directions == 1 ? "_reverse" : ""));
  }
}

RNNResult RNNBase::forward(const Tensor& x, const RNNInputs& inputs) const {
  const Running running(*this);
  const Op op(name_);
  const bool batched = x.dim() == 3;
  const bool transposed = batched && options_.batch_first;
  if ((!batched && x.dim() != 2) || x.size(-1) != input_size_ || x.size(transposed ? 1 : 0) == 0) {
    fail(ErrorKind::Shape,
         "the input must be [{0}, {1}] or [L, {1}], with at least one step, not {2}",
         options_.batch_first ? "N, L" : "L, N", input_size_, x.shape());
  }
  const bool is_lstm = cell_ == Cell::Lstm;
  if (!is_lstm && inputs.c_0.defined()) fail(ErrorKind::Value, "only an LSTM has c_0");

  Tensor y = batched ? x : unsqueeze(x, 1);
  if (transposed) y = transpose(y, 0, 1);
  const int64_t directions = options_.bidirectional ? 2 : 1;
  const int64_t count = options_.num_layers * directions;
  const int64_t width = options_.proj_size > 0 ? options_.proj_size : hidden_size_;
  const Tensor h_0 = starting_state(inputs.h_0, {count, y.size(1), width}, x, batched, "h_0");
  const Tensor c_0 =
      is_lstm ? starting_state(inputs.c_0, {count, y.size(1), hidden_size_}, x, batched, "c_0")
              : Tensor();
  const Ends ends(inputs.lengths, y);
  // The padding is zeroed, because a NaN there would reach the weights' gradient.
  y = ends.trimmed(y);

  std::vector<Tensor> h_n;
  std::vector<Tensor> c_n;
  const auto run_next = [&](const Tensor& sequence) {
    const int64_t i = std::ssize(h_n);
    const auto [states, cell] = unroll_with(all_weights.at(i), cell_, sequence,
                                            {h_0[i], is_lstm ? c_0[i] : Tensor()}, ends.active());
    h_n.push_back(ends.last_step(states));
    c_n.push_back(cell);
    return states;
  };
  for (int64_t layer = 0; layer < options_.num_layers; ++layer) {
    if (layer > 0 && options_.dropout > 0)
      y = dropout(y, {options_.dropout, training(), options_.generator});
    const Tensor onward = run_next(y);
    y = options_.bidirectional ? cat({onward, ends.reversed(run_next(ends.reversed(y)))}, 2)
                               : onward;
  }

  y = ends.trimmed(y);
  const auto as_given = [&](const Tensor& result) { return batched ? result : squeeze(result, 1); };
  return {transposed ? transpose(y, 0, 1) : as_given(y), as_given(stack(h_n)),
          is_lstm ? as_given(stack(c_n)) : Tensor()};
}

RNNResult RNNBase::operator()(const Tensor& x, const RNNInputs& inputs) const {
  RNNResult result;
  result.output = run_with_hooks({x}, [&](const auto& in) {
    result = forward(in[0], inputs);
    return result.output;
  });
  return result;
}

RNN::RNN(int64_t input_size, int64_t hidden_size, const RNNOptions& options)
    : RNNBase("RNN", cell_of(options.nonlinearity, "RNN"), input_size, hidden_size,
              without_projection(options)) {}

LSTM::LSTM(int64_t input_size, int64_t hidden_size, const LSTMOptions& options)
    : RNNBase("LSTM", Cell::Lstm, input_size, hidden_size, options) {}

GRU::GRU(int64_t input_size, int64_t hidden_size, const GRUOptions& options)
    : RNNBase("GRU", Cell::Gru, input_size, hidden_size, without_projection(options)) {}

RNNCellBase::RNNCellBase(const char* name, Cell cell, int64_t input_size, int64_t hidden_size,
                         const GatedCellOptions& options)
    : RNNWeights(drawn_weights({name, options}, cell, input_size, hidden_size, 0, options.bias)),
      name_(name),
      cell_(cell),
      input_size_(input_size),
      hidden_size_(hidden_size) {}

void RNNCellBase::members(Members& member) { name_weights(member, *this, ""); }

LSTMState RNNCellBase::step(const Tensor& x, const LSTMState& state) const {
  const Running running(*this);
  const Op op(name_);
  const bool batched = x.dim() == 2;
  if ((!batched && x.dim() != 1) || x.size(-1) != input_size_) {
    fail(ErrorKind::Shape, "the input must be [N, {0}] or [{0}], not {1}", input_size_, x.shape());
  }
  const Shape shape{batched ? x.size(0) : 1, hidden_size_};
  const LSTMState start{
      starting_state(state.h, shape, x, batched, "h"),
      cell_ == Cell::Lstm ? starting_state(state.c, shape, x, batched, "c") : Tensor()};
  const auto [states, cell] =
      unroll_with(*this, cell_, reshape(x, {1, shape[0], input_size_}), start, {});
  return {batched ? squeeze(states, 0) : flatten(states),
          batched || !cell.defined() ? cell : squeeze(cell, 0)};
}

RNNCell::RNNCell(int64_t input_size, int64_t hidden_size, const RNNCellOptions& options)
    : RNNCellBase("RNNCell", cell_of(options.nonlinearity, "RNNCell"), input_size, hidden_size,
                  {options.bias, options.device, options.dtype, options.generator}) {}

GRUCell::GRUCell(int64_t input_size, int64_t hidden_size, const GatedCellOptions& options)
    : RNNCellBase("GRUCell", Cell::Gru, input_size, hidden_size, options) {}

LSTMCell::LSTMCell(int64_t input_size, int64_t hidden_size, const GatedCellOptions& options)
    : RNNCellBase("LSTMCell", Cell::Lstm, input_size, hidden_size, options) {}

LSTMState LSTMCell::operator()(const Tensor& x, const LSTMState& state) const {
  LSTMState next;
  next.h = run_with_hooks({x, state.h, state.c}, [&](const auto& in) {
    next = forward(in[0], {in[1], in[2]});
    return next.h;
  });
  return next;
}

}  // namespace wick::nn
