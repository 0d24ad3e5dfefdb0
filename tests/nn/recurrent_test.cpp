#include <cmath>

#include "support/testing.hpp"

namespace wick {
namespace {

/// An LSTM's one layer as its definition has it, on one sequence.
Tensor lstm_by_definition(const nn::RNNWeights& weights, const Tensor& x) {
  Tensor c = zeros({weights.weight_hh.size(1)}, {x.dtype()});
  Tensor h = c;
  std::vector<Tensor> states;
  for (const Tensor& step : unbind(x)) {
    const std::vector<Tensor> sums = chunk(matmul(weights.weight_ih, step) + weights.bias_ih +
                                               matmul(weights.weight_hh, h) + weights.bias_hh,
                                           4);
    c = sigmoid(sums[1]) * c + sigmoid(sums[0]) * tanh(sums[2]);
    h = sigmoid(sums[3]) * tanh(c);
    states.push_back(h);
  }
  return stack(states);
}

/// Two layers in both directions, of each kind.
std::vector<std::shared_ptr<nn::RNNBase>> networks() {
  constexpr DType kWide = DType::Float64;
  return {
      std::make_shared<nn::RNN>(
          2, 3, nn::RNNOptions{.num_layers = 2, .bidirectional = true, .dtype = kWide}),
      std::make_shared<nn::RNN>(2, 3,
                                nn::RNNOptions{.num_layers = 2,
                                               .nonlinearity = Activation::ReLU,
                                               .bidirectional = true,
                                               .dtype = kWide}),
      std::make_shared<nn::GRU>(
          2, 3, nn::GRUOptions{.num_layers = 2, .bidirectional = true, .dtype = kWide}),
      std::make_shared<nn::LSTM>(
          2, 3, nn::LSTMOptions{.num_layers = 2, .bidirectional = true, .dtype = kWide}),
      std::make_shared<nn::LSTM>(
          2, 3,
          nn::LSTMOptions{.num_layers = 2, .bidirectional = true, .proj_size = 2, .dtype = kWide})};
}

TEST(Recurrent, TheFusedLstmFollowsItsDefinitionAcrossVectors) {
  const nn::LSTM lstm(5, 37);
  const Tensor x = randn({4, 7, 5});
  const Tensor upstream = randn({4, 7, 37});
  std::vector<Tensor> sequences;
  for (const Tensor& sequence : unbind(x, 1))
    sequences.push_back(lstm_by_definition(lstm.all_weights[0], sequence));
  const Tensor expected = stack(sequences, 1);
  const Tensor output = lstm(x).output;
  EXPECT_THAT(output, IsNear(expected, 1e-6));
  const auto ours = grad(output, lstm.parameters(), {.grad_outputs = {upstream}});
  const auto theirs = grad(expected, lstm.parameters(), {.grad_outputs = {upstream}});
  for (std::size_t i = 0; i < ours.size(); ++i) EXPECT_THAT(ours[i], IsNear(theirs[i], 1e-5));
}

TEST(Recurrent, AGruScalesTheStatesBiasByItsResetGate) {
  const nn::GRUCell cell(1, 1, {.dtype = DType::Float64});
  for (const Tensor& parameter : cell.parameters()) nn::init::zeros_(parameter);
  nn::init::ones_(cell.bias_hh[2]);
  const Tensor one = ones({1}, {DType::Float64});
  EXPECT_THAT(cell(one, 3 * one), HasValues({0.5 * std::tanh(0.5) + 1.5}, 1e-12));
}

TEST(Recurrent, GradientsOfBothOrdersAreRightWithLengths) {
  const Tensor lengths = tensor({3, 1});
  for (const auto& network : networks()) {
    const nn::RNNResult first = (*network)(variable({3, 2, 2}));
    const bool has_cell = first.c_n.defined();
    std::vector<Tensor> points{variable({3, 2, 2}), first.h_n, variable({4, 2, 3})};
    for (const Tensor& parameter : network->parameters()) points.push_back(parameter);
    // Differences for each element would take a minute, so each tensor moves along one direction.
    std::vector<Tensor> directions;
    for (const Tensor& point : points) directions.push_back(randn_like(point));
    const auto run = [&](const std::vector<Tensor>& steps) {
      std::vector<Tensor> moved;
      for (const Tensor& step : unbind(steps[0]))
        moved.push_back(detach(points[moved.size()]) + step * directions[moved.size()]);
      auto next = moved.begin() + 3;
      for (nn::RNNWeights& w : network->all_weights) {
        for (Tensor* weight : {&w.weight_ih, &w.weight_hh, &w.bias_ih, &w.bias_hh, &w.weight_hr}) {
          if (weight->defined()) *weight = *next++;
        }
      }
      const auto [output, h_n, c_n] =
          (*network)(moved[0], {moved[1], has_cell ? moved[2] : Tensor(), lengths});
      return stack({sin(output).sum(), sin(h_n).sum() + sin(has_cell ? c_n : moved[2]).sum()});
    };
    const Tensor steps = zeros({std::ssize(points)}, {DType::Float64}).requires_grad_();
    EXPECT_TRUE(gradcheck(run, {steps}));
    EXPECT_TRUE(gradgradcheck(run, {steps}));
  }
}

TEST(Recurrent, APaddedSequenceGivesWhatItWouldAlone) {
  for (const auto& network : networks()) {
    const Tensor x = randn({4, 2, 2}, {.dtype = DType::Float64});
    fill_(x.index({Slice(2), 1}), kNaN);
    const nn::RNNResult padded = (*network)(x, {.lengths = tensor({4, 2}).to(Device::cpu())});
    const nn::RNNResult alone = (*network)(x.index({Slice(0, 2), 1}));
    EXPECT_THAT(padded.output.index({Slice(0, 2), 1}), IsNear(alone.output, 1e-12));
    EXPECT_THAT(padded.output.index({Slice(2), 1}).abs().max(), HasValues({0}));
    EXPECT_THAT(padded.h_n.select(1, 1), IsNear(alone.h_n, 1e-12));
    if (alone.c_n.defined()) {
      EXPECT_THAT(padded.c_n.select(1, 1), IsNear(alone.c_n, 1e-12));
    }
    for (const Tensor& gradient : grad(padded.output.sum(), network->parameters()))
      EXPECT_THAT(isfinite(gradient).all(), HasValues({1}));
  }
}

TEST(Recurrent, ACellThatIsFedItsOwnStateMatchesTheLayerUnderCreateGraph) {
  const nn::LSTM lstm(2, 3, {.dtype = DType::Float64});
  nn::LSTMCell cell(2, 3);
  static_cast<nn::RNNWeights&>(cell) = lstm.all_weights[0];
  const Tensor x = variable({3, 2, 2});
  nn::LSTMState state;
  for (const Tensor& step : unbind(x)) state = cell(step, state);
  const nn::RNNResult whole = lstm(x);
  EXPECT_THAT(state.c, IsNear(whole.c_n[0], 1e-12));
  EXPECT_THAT(grad(state.h.sum(), {cell.weight_hh}, {.create_graph = true})[0],
              IsNear(grad(whole.h_n.sum(), {cell.weight_hh})[0], 1e-12));
}

TEST(Recurrent, DropoutActsBetweenLayersInTrainingOnly) {
  nn::GRU gru(2, 3, {.num_layers = 2, .batch_first = true, .dropout = 1});
  const Tensor x = randn({2, 4, 2});
  const Tensor output = gru(x).output;
  EXPECT_THAT(output[0], IsNear(output[1], 1e-6));
  EXPECT_GT(output.abs().min().item<double>(), 0);
  gru.eval();
  EXPECT_FALSE(allclose(gru(x).output[0], gru(x).output[1]));
}

TEST(Recurrent, FollowsAutocastAndTakesAnEmptyBatch) {
  const nn::LSTM lstm(2, 3);
  const Tensor x = randn({4, 2, 2});
  const Tensor full_precision = lstm(x).output;
  lstm(zeros({4, 0, 2})).output.sum().backward();
  EXPECT_THAT(lstm.all_weights[0].weight_hh.grad().abs().max(), HasValues({0}));

  const Autocast autocast(test_device().type(), {.dtype = DType::BFloat16});
  const Tensor output = lstm(x).output;
  EXPECT_EQ(output.dtype(), DType::BFloat16);
  EXPECT_THAT(output.to(DType::Float32), IsNear(full_precision, 0.02));
  EXPECT_THAT(grad(output.sum(), lstm.parameters())[1],
              IsNear(grad(full_precision.sum(), lstm.parameters())[1], 0.05));
}

TEST(Recurrent, BadArgumentsNameTheirCause) {
  nn::LSTM lstm(2, 3);
  const Tensor x = zeros({4, 2, 2});
  EXPECT_FAILS(lstm(zeros({4, 2, 5})), Shape, "LSTM: the input must be [L, N, 2] or [L, 2]");
  EXPECT_FAILS(lstm(zeros({0, 2, 2})), Shape, "at least one step");
  EXPECT_FAILS(lstm(x, {.c_0 = zeros({2, 3})}), Shape, "c_0 must be [1, 2, 3], not [2, 3]");
  EXPECT_FAILS(lstm(x.to(DType::Float64)), DType, "the input is float64, but weight_ih is float32");
  EXPECT_FAILS(lstm(x, {.lengths = tensor({1, 5}).to(Device::cpu())}), Value,
               "each length must be from 1");
  EXPECT_FAILS(lstm(x, {.lengths = tensor({1.0, 2.0})}), DType, "lengths must be integers");
  EXPECT_FAILS(nn::GRU(2, 3)(x, {.c_0 = zeros({1, 2, 3})}), Value, "only an LSTM has c_0");
  EXPECT_FAILS(nn::LSTM(2, 3, {.proj_size = 3}), Value, "proj_size");
  EXPECT_FAILS(nn::RNN(2, 3, {.nonlinearity = Activation::GELU}), Value, "tanh or relu");
  lstm.all_weights[0].weight_hh = zeros({8, 3});
  EXPECT_FAILS(lstm(x), Shape, "weight_hh must be [12, 3]");
}

}  // namespace
}  // namespace wick
