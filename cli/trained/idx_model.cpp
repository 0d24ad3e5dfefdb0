#include "trained/idx_model.hpp"

#include <wick/nn.hpp>
#include <wick/operators.hpp>

#include "format.hpp"
#include "trained/stored.hpp"

namespace wick::cli {
namespace {

nn::Sequential make_idx_network(const std::string& kind) {
  // Braces make the layers in order, and so fix which random numbers each one draws.
  if (kind == "mlp") {
    return nn::Sequential{nn::Flatten(), nn::Linear(kIdxSide * kIdxSide, 256),
                          nn::ReLU(),    nn::Linear(256, 128),
                          nn::ReLU(),    nn::Linear(128, kIdxClasses)};
  }
  if (kind != "cnn")
    fail(ErrorKind::Value, R"(the model is "{}", but IDX files take cnn or mlp)", kind);
  return nn::Sequential{nn::Conv2d(1, 32, 3, {.padding = 1}),
                        nn::BatchNorm2d(32),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Conv2d(32, 64, 3, {.padding = 1}),
                        nn::BatchNorm2d(64),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Flatten(),
                        nn::Linear(64 * (kIdxSide / 4) * (kIdxSide / 4), 128),
                        nn::ReLU(),
                        nn::Linear(128, kIdxClasses)};
}

}  // namespace

std::vector<std::string> numbered_classes() {
  std::vector<std::string> names(kIdxClasses);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i);
  return names;
}

IdxModel::IdxModel(const std::string& kind, std::vector<std::string> classes)
    : classes(std::move(classes)), network(make_idx_network(kind)) {}

IdxModel IdxModel::load(const StateDict& state) {
  // Weights that PyTorch has saved again come with no metadata.
  const auto noted = [&](const std::string& key, const std::string& otherwise) {
    return state.metadata.contains(key) ? state.metadata.at(key) : otherwise;
  };
  const nn::SkipInit skip_init;
  IdxModel model(noted("model", state.contains("0.weight") ? "cnn" : "mlp"), numbered_classes());
  for (std::size_t i = 0; i < kIdxClasses; ++i)
    model.classes[i] = noted(class_key(i), model.classes[i]);
  model.network.load_state_dict(state);
  return model;
}

Tensor idx_inputs(const Tensor& pictures) { return pictures.unsqueeze(1) / 255; }

}  // namespace wick::cli
