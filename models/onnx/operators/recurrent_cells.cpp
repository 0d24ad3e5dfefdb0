#include "models/onnx/operators/recurrent_cells.hpp"

#include <algorithm>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

/// The defaults are those of the operators of the same names.
constexpr std::array<CellActivation, 11> kCellActivations{{
    {"affine", [](const Tensor& x, double a, double b) { return x * a + b; }, 2, 1, 0},
    {"elu", [](const Tensor& x, double a, double) { return elu(x, {a}); }, 1, 1},
    {"hardsigmoid", [](const Tensor& x, double a, double b) { return clamp(x * a + b, 0, 1); }, 2,
     0.2, 0.5},
    {"leakyrelu", [](const Tensor& x, double a, double) { return leaky_relu(x, {a}); }, 1, 0.01},
    {"relu", [](const Tensor& x, double, double) { return relu(x); }},
    {"scaledtanh", [](const Tensor& x, double a, double b) { return tanh(x * b) * a; }, 2, 1, 1},
    {"sigmoid", [](const Tensor& x, double, double) { return sigmoid(x); }},
    {"softplus", [](const Tensor& x, double, double) { return softplus(x); }},
    {"softsign", [](const Tensor& x, double, double) { return softsign(x); }},
    {"tanh", [](const Tensor& x, double, double) { return tanh(x); }},
    {"thresholdedrelu", [](const Tensor& x, double a, double) { return threshold(x, a, 0); }, 1, 1},
}};

/// Exporters differ in the case of these names.
CellActivation cell_activation(std::string_view name) {
  const auto is_same_letter = [](char given, char lower) {
    return given == lower || given == lower - 'a' + 'A';
  };
  for (const CellActivation& known : kCellActivations) {
    if (std::ranges::equal(name, known.name, is_same_letter)) return known;
  }
  fail(ErrorKind::Format, R"(it has the unknown activation "{}")", name);
}

std::vector<std::string> usual_activations(int64_t gates) {
  if (gates == 1) return {"tanh"};
  if (gates == 3) return {"sigmoid", "tanh"};
  return {"sigmoid", "tanh", "tanh"};
}

/// The node lists the first direction's activations and then the second's. Each takes the next
/// alpha and the next beta, if it has a use for them.
std::vector<CellActivation> activations_of(const Call& c, int64_t gates, int64_t direction) {
  std::vector<std::string> names = usual_activations(gates);
  const int64_t count = std::ssize(names);
  int64_t skipped = 0;
  if (c.has_attribute("activations")) {
    names = c.attribute<std::vector<std::string>>("activations");
    skipped = direction * count;
    if (std::ssize(names) < skipped + count)
      fail(ErrorKind::Format, "it must list {} activations for each direction", count);
  }
  std::array<std::size_t, 2> taken{};
  const auto take = [&](std::size_t which, double& setting) {
    const char* list = which == 0 ? "activation_alpha" : "activation_beta";
    if (c.has_attribute(list) && taken[which] < c.attribute<std::vector<double>>(list).size())
      setting = c.attribute<std::vector<double>>(list)[taken[which]++];
  };
  std::vector<CellActivation> all;
  for (int64_t i = 0; i < skipped + count; ++i) {
    CellActivation activation = cell_activation(names[i]);
    if (activation.settings > 0) take(0, activation.alpha);
    if (activation.settings > 1) take(1, activation.beta);
    if (i >= skipped) all.push_back(activation);
  }
  return all;
}

}  // namespace

RecurrentCell::RecurrentCell(const Call& c, int64_t gates, int64_t direction,
                             nn::RNNWeights weights, Tensor peepholes)
    : gates_(gates),
      weights_(std::move(weights)),
      peepholes_(std::move(peepholes)),
      activations_(activations_of(c, gates, direction)),
      couples_gates_(c.flag("input_forget")),
      resets_first_(gates == 3 && !c.flag("linear_before_reset")) {
  // Some exporters write the largest float for no clip.
  if (const double clip = c.real("clip", kInfinity); clip < std::numeric_limits<float>::max())
    clip_ = clip;
  if (clip_ && *clip_ <= 0) fail(ErrorKind::Value, "clip must be positive, not {}", *clip_);
}

std::optional<Activation> RecurrentCell::native_activation() const {
  if (product || clip_ || couples_gates_ || resets_first_ || peepholes_.defined()) return {};
  if (gates_ == 1 && activations_[0].name == "relu") return Activation::ReLU;
  if (!std::ranges::equal(activations_, usual_activations(gates_), {}, &CellActivation::name))
    return {};
  return Activation::Tanh;
}

Tensor RecurrentCell::clipped(std::size_t activation, const Tensor& x) const {
  return activations_[activation](clip_ ? clamp(x, -*clip_, *clip_) : x);
}

Tensor RecurrentCell::sums_from(const Tensor& x, bool is_state, const OptionalTensor& term) const {
  const Tensor& bias = is_state ? weights_.bias_hh : weights_.bias_ih;
  if (!product) return linear(x, is_state ? weights_.weight_hh : weights_.weight_ih, {bias, term});
  const Tensor sums = bias.defined() ? product(x, is_state) + bias : product(x, is_state);
  return term.defined() ? sums + term : sums;
}

nn::LSTMState RecurrentCell::step(const Tensor& x, const nn::LSTMState& state) const {
  if (gates_ == 3) return {gru_step(x, state.h), state.c};
  const Tensor sums = sums_from(state.h, /*is_state=*/true, x);
  if (gates_ == 1) return {clipped(0, sums), state.c};
  return lstm_step(sums, state.c);
}

Tensor RecurrentCell::gru_step(const Tensor& x, const Tensor& h) const {
  const std::vector<Tensor> from_x = x.chunk(3, 1);
  const auto from_state = [&](const Tensor& state, int gate) {
    const Tensor bias = weights_.bias_hh.defined() ? weights_.bias_hh.chunk(3)[gate] : Tensor();
    return linear(state, weights_.weight_hh.chunk(3)[gate], {bias});
  };
  const Tensor reset = clipped(0, from_x[0] + from_state(h, 0));
  const Tensor update = clipped(0, from_x[1] + from_state(h, 1));
  const Tensor recalled = resets_first_ ? from_state(reset * h, 2) : reset * from_state(h, 2);
  return lerp(clipped(1, from_x[2] + recalled), h, update);
}

nn::LSTMState RecurrentCell::lstm_step(const Tensor& sums, const Tensor& cell) const {
  const std::vector<Tensor> parts = sums.chunk(4, 1);
  // The peepholes are in ONNX's order: input, output, forget.
  const auto gate = [&](std::size_t part, int64_t peephole, const Tensor& seen) {
    return clipped(0,
                   peepholes_.defined() ? parts[part] + peepholes_[peephole] * seen : parts[part]);
  };
  const Tensor input = gate(0, 0, cell);
  const Tensor next =
      (couples_gates_ ? 1 - input : gate(1, 2, cell)) * cell + input * clipped(1, parts[2]);
  // As in ONNX Runtime, the clip does not apply to the cell's state.
  return {gate(3, 1, next) * activations_[2](next), next};
}

}  // namespace wick::onnx
