#include "models/tasks/dense_module.hpp"

#include <wick/file.hpp>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "models/families/config.hpp"
#include "models/hub/model_folder.hpp"
#include "models/hub/quantized_layers.hpp"
#include "models/hub/without_weights.hpp"
#include "models/transformer/precision.hpp"
#include "models/transformer/saving.hpp"

namespace wick::models {
namespace {

/// The config names a class of torch.nn by its whole path.
Activation dense_activation(const Json& json) {
  using Named = std::pair<std::string_view, Activation>;
  constexpr auto kClasses = std::to_array<Named>({{"Identity", Activation::None},
                                                  {"Tanh", Activation::Tanh},
                                                  {"ReLU", Activation::ReLU},
                                                  {"GELU", Activation::GELU},
                                                  {"SiLU", Activation::SiLU},
                                                  {"Sigmoid", Activation::Sigmoid}});
  const std::string path = json.string("torch.nn.Tanh");
  const auto* found = std::ranges::find(kClasses, path.substr(path.rfind('.') + 1), &Named::first);
  if (!path.starts_with("torch.nn.") || found == kClasses.end())
    json.refuse("which Wick does not support");
  return found->second;
}

}  // namespace

DenseModule::DenseModule(const std::string& folder, const PretrainedOptions& options,
                         std::int64_t in_features) {
  const ModelFolder files(folder, options.files);
  const Json json = files.json("config.json");
  for (const char* key : {"module_input_name", "module_output_name"})
    json[key].allow_only({R"("sentence_embedding")"});
  json["use_residual"].allow_only({"false"});
  if (json["in_features"].integer() != in_features)
    json["in_features"].refuse(text("but the module before it gives {}", in_features));
  config_ = json.dump();
  activation_ = dense_activation(json["activation_function"]);
  linear_ = without_weights([&] {
    return LayerFactory().linear(in_features, json["out_features"].count(kMostFeatures),
                                 json["bias"].boolean(true));
  });
  assign_weights(*this, files.weights(options));
}

Tensor DenseModule::forward(const Tensor& x) const {
  // The scales have the dtype that an int8 weight had.
  const Tensor& like = linear_->output_scale.defined() ? linear_->output_scale : linear_->weight;
  return project(*linear_, x.to(working_dtype(like)), activation_).to(x.dtype());
}

void DenseModule::write(const std::filesystem::path& folder) const {
  write_file(folder / "config.json", config_);
  write_weights(*this, folder);
}

}  // namespace wick::models
