#include "classifier.hpp"

#include <wick/wick.hpp>

namespace wick::cli {
namespace {

nn::Sequential make_network(const std::string& kind) {
  // Braces make the layers in order, and so fix which random numbers each one draws.
  if (kind == "mlp") {
    return nn::Sequential{nn::Flatten(), nn::Linear(kSide * kSide, 256),
                          nn::ReLU(),    nn::Linear(256, 128),
                          nn::ReLU(),    nn::Linear(128, kClasses)};
  }
  if (kind != "cnn")
    throw Error(ErrorKind::Value, "the model is \"" + kind + "\": expected cnn or mlp");
  return nn::Sequential{nn::Conv2d(1, 32, 3, {.padding = 1}),
                        nn::BatchNorm2d(32),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Conv2d(32, 64, 3, {.padding = 1}),
                        nn::BatchNorm2d(64),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Flatten(),
                        nn::Linear(64 * (kSide / 4) * (kSide / 4), 128),
                        nn::ReLU(),
                        nn::Linear(128, kClasses)};
}

std::string class_key(std::size_t number) { return "class." + std::to_string(number); }

}  // namespace

std::vector<std::string> numbered_classes() {
  std::vector<std::string> names(kClasses);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i);
  return names;
}

Classifier::Classifier(std::string kind, std::vector<std::string> class_names)
    : kind(std::move(kind)),
      class_names(std::move(class_names)),
      network(make_network(this->kind)) {}

Classifier Classifier::load(const std::filesystem::path& folder) {
  const StateDict state =
      wick::load(std::filesystem::is_regular_file(folder) ? folder : folder / kModelFile);
  // Weights that PyTorch has saved again come with no metadata.
  const auto noted = [&](const std::string& key, const std::string& otherwise) {
    return state.metadata.contains(key) ? state.metadata.at(key) : otherwise;
  };
  const nn::SkipInit skip_init;
  Classifier classifier(noted("model", state.contains("0.weight") ? "cnn" : "mlp"),
                        numbered_classes());
  for (std::size_t i = 0; i < kClasses; ++i)
    classifier.class_names[i] = noted(class_key(i), classifier.class_names[i]);
  classifier.network.load_state_dict(state);
  return classifier;
}

void Classifier::save(const std::filesystem::path& folder) const {
  StateDict state = network.state_dict();
  state.metadata = {{"format", "pt"}, {"model", kind}};
  for (std::size_t i = 0; i < kClasses; ++i) state.metadata[class_key(i)] = class_names[i];
  wick::save(state, folder / kModelFile);
}

Tensor Classifier::logits(const Tensor& pictures) const {
  return network(pictures.unsqueeze(1) / 255);
}

Tensor Classifier::infer(const Tensor& pictures) {
  const NoGrad no_grad;
  network.eval();
  std::vector<Tensor> pieces;
  for (const Tensor& piece : pictures.split(128)) pieces.push_back(logits(piece));
  return cat(pieces);
}

}  // namespace wick::cli
