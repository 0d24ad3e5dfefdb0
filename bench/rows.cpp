#include "rows.hpp"

#include <map>
#include <memory>

#include "networks.hpp"
#include "pretrained.hpp"
#include "recommender.hpp"
#include "user_networks.hpp"

namespace bench {
namespace {

namespace nn = wick::nn;
using wick::StateDict;
using wick::Tensor;

Tensor own_share(const Tensor& batch) {
  return batch.chunk(wick::distributed::get_world_size())[wick::distributed::get_rank()];
}

class Training {
 public:
  Training(nn::Sequential network, const StateDict& inputs, const std::string& row)
      : network_(std::move(network)),
        optimizer_(network_.parameters()),
        x_(own_share(inputs.at("x"))),
        target_(own_share(inputs.at("target"))),
        layer_by_layer_(row.ends_with("-unfused")),
        autocasts_(row.ends_with("-autocast")) {
    network_.to(x_.device());
    network_.load_state_dict(inputs, {.strict = false});
    parallel_.emplace(network_);
  }

  Tensor step() {
    optimizer_.zero_grad();
    Tensor loss = forward_loss();
    parallel_.value().backward(loss);
    optimizer_.step();
    return loss;
  }

  /// Returns the first step's gradients of the weights among the inputs, and the third step's loss.
  /// The learning rate then drops, so that the timed steps never overfit their one batch.
  StateDict first_steps(const StateDict& inputs) {
    StateDict results;
    step();
    for (const auto& [name, parameter] : network_.named_parameters()) {
      if (inputs.contains(name)) results.set(name, parameter.grad());
    }
    step();
    results.set("loss", step().detach());
    optimizer_.set_lr(1e-7);
    return results;
  }

 private:
  [[nodiscard]] Tensor forward_loss() const {
    const wick::Autocast autocast(x_.device().type(), {.enabled = autocasts_});
    return is_floating_point(target_.dtype()) ? wick::mse_loss(forward(), target_)
                                              : wick::cross_entropy(forward(), target_);
  }

  [[nodiscard]] Tensor forward() const {
    if (!layer_by_layer_) return network_(x_);
    Tensor y = x_;
    for (std::int64_t i = 0; i < std::ssize(network_); ++i) y = network_[i](y);
    return y;
  }

  nn::Sequential network_;
  wick::optim::AdamW optimizer_;
  std::optional<wick::distributed::DistributedDataParallel> parallel_;
  Tensor x_;
  Tensor target_;
  bool layer_by_layer_;
  bool autocasts_;
};

nn::Sequential network_of(const std::string& name) {
  const std::map<std::string, nn::Sequential (*)()> makers{
      {"train-cnn", cnn},   {"train-mlp", mlp},
      {"train-gpt", gpt},   {"train-resnet18", resnet18},
      {"train-lstm", lstm}, {"user-llama", llama},
      {"user-unet", unet},  {"user-mobilenet", mobilenet},
      {"user-pinn", pinn},  {"user-graph", graph}};
  // A third part of the row's name, such as "-autocast", says how the network is run.
  return makers.at(name.substr(0, name.find('-', name.find('-') + 1)))();
}

std::function<Tensor()> op_of(const std::string& name, const StateDict& inputs) {
  const Tensor x = inputs.at("x");
  const Tensor w = inputs.contains("w") ? inputs.at("w") : Tensor();
  if (name.starts_with("infer")) return inference_of(name, x);
  const auto exported = std::filesystem::path(inputs.source).replace_filename("exported");
  if (name.starts_with("onnx") || name.starts_with("int")) return onnx_inference_of(exported, x);
  if (name.starts_with("trees")) return probabilities_of(exported, x);
  if (name.starts_with("linear")) return [=] { return wick::linear(x, w); };
  if (name.starts_with("conv")) {
    // The input is channels-last, as it is inside a network, and as the peer runs fastest.
    const Tensor images = x.movedim(1, -1).contiguous().movedim(-1, 1);
    const wick::ConvOptions options{.padding = w.size(2) / 2, .groups = x.size(1) / w.size(1)};
    return [=] { return wick::conv2d(images, w, options); };
  }
  const std::map<std::string, std::function<Tensor()>> ops{
      {"add", [=] { return x + w; }},
      {"add-small", [=] { return x + w; }},
      {"exp", [=] { return x.exp(); }},
      {"tanh", [=] { return x.tanh(); }},
      {"sum", [=] { return x.sum(); }},
      {"argmax", [=] { return x.argmax(1); }},
      {"softmax", [=] { return x.softmax(1); }},
      {"layer-norm", [=] { return x.layer_norm(x.size(1)); }},
      {"transpose-copy", [=] { return x.t().contiguous(); }},
      {"randn", [=] { return wick::randn(x.shape()); }},
  };
  return ops.at(name);
}

}  // namespace

Row make_row(const std::string& name, const StateDict& inputs) {
  if (name.starts_with("sparse")) return recommender_row(name, inputs);
  if (name.starts_with("train") || name.starts_with("user")) {
    const auto training = std::make_shared<Training>(network_of(name), inputs, name);
    return {training->first_steps(inputs), [training] { training->step(); }};
  }
  const std::function<Tensor()> op = op_of(name, inputs);
  return {{{"y", op()}}, op};
}

std::int64_t classify_once(const std::string& file) {
  const StateDict stored = wick::load(file);
  const nn::SkipInit skip_init;
  const wick::NoGrad no_grad;
  nn::Sequential network = cnn();
  network.load_state_dict(stored, {.strict = false, .assign = true});
  network.eval();
  return network(stored.at("x")).argmax().item<std::int64_t>();
}

}  // namespace bench
