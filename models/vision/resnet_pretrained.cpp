// The named ResNet architectures, and the loading of timm's and transformers' checkpoints.
#include <wick/models/resnet.hpp>

#include <wick/ops/copy.hpp>

#include <array>
#include <map>
#include <string>

#include "models/families/families.hpp"
#include "models/hub/model_folder.hpp"
#include "models/hub/without_weights.hpp"
#include "models/vision/classifier_head.hpp"
#include "models/vision/network_limits.hpp"
#include "models/vision/picture_config.hpp"

namespace wick::models {
namespace {

struct Architecture {
  std::string_view name;
  ResNetConfig config;
};

constexpr ResNetConfig bottlenecks(std::array<std::int64_t, 4> layers, std::int64_t groups = 1,
                                   std::int64_t width_per_group = 64) {
  return {
      .layers = layers, .bottleneck = true, .groups = groups, .width_per_group = width_per_group};
}

constexpr auto kArchitectures = std::to_array<Architecture>({
    {"resnet18", {}},
    {"resnet26", bottlenecks({2, 2, 2, 2})},
    {"resnet34", {.layers = {3, 4, 6, 3}}},
    {"resnet50", bottlenecks({3, 4, 6, 3})},
    {"resnet101", bottlenecks({3, 4, 23, 3})},
    {"resnet152", bottlenecks({3, 8, 36, 3})},
    {"wide_resnet50_2", bottlenecks({3, 4, 6, 3}, 1, 128)},
    {"wide_resnet101_2", bottlenecks({3, 4, 23, 3}, 1, 128)},
    {"resnext50_32x4d", bottlenecks({3, 4, 6, 3}, 32, 4)},
    {"resnext101_32x4d", bottlenecks({3, 4, 23, 3}, 32, 4)},
    {"resnext101_32x8d", bottlenecks({3, 4, 23, 3}, 32, 8)},
    {"resnext101_64x4d", bottlenecks({3, 4, 23, 3}, 64, 4)},
});

const ResNetConfig* find_architecture(std::string_view name) {
  for (const Architecture& known : kArchitectures) {
    if (known.name == name) return &known.config;
  }
  return nullptr;
}

std::string unsupported() {
  std::string names;
  for (const Architecture& known : kArchitectures) names.append(", ").append(known.name);
  return "which Wick does not support: it has only" + names.substr(1);
}

ResNetConfig of_timm(const Json& json) {
  const ResNetConfig* known = find_architecture(json["architecture"].string());
  if (known == nullptr) json["architecture"].refuse(unsupported());
  json["global_pool"].allow_only({R"("avg")"});
  json["model_args"].each_member([](const std::string& key, const Json& value) {
    if (key != "in_chans" && key != "num_classes") value.allow_only({});
  });
  ResNetConfig config = *known;
  config.num_channels = json["model_args"]["in_chans"].count(
      kMostPictureWidth, timm_input_size(json)[0].count(kMostPictureWidth));
  return config;
}

ResNetConfig of_transformers(const Json& json) {
  check_family(json, "resnet");
  json["hidden_act"].allow_only({R"("relu")"});
  json["downsample_in_first_stage"].allow_only({"false"});
  json["downsample_in_bottleneck"].allow_only({"false"});
  json["layer_type"].allow_only({R"("basic")", R"("bottleneck")"});
  ResNetConfig config{.bottleneck = json["layer_type"].string("bottleneck") == "bottleneck",
                      .num_channels = json["num_channels"].count(kMostPictureWidth, 3),
                      .width = json["embedding_size"].count(kMostPictureWidth, 64)};
  const std::vector<Json> depths = json["depths"].items();
  if (depths.size() != 4) json["depths"].refuse("but Wick supports only four stages");
  for (int stage = 0; stage < 4; ++stage)
    config.layers[stage] = depths[stage].count(kMostPictureLayers);
  const std::int64_t first = config.width * (config.bottleneck ? 4 : 1);
  json["hidden_sizes"].allow_only(
      {text("[{}, {}, {}, {}]", first, 2 * first, 4 * first, 8 * first)});
  return config;
}

/// Maps transformers' name for each layer to torchvision's, which Wick uses.
std::map<std::string, std::string> transformers_layers(const ResNetConfig& config) {
  std::map<std::string, std::string> names{{"classifier.1", "fc"}};
  const auto add = [&](const std::string& theirs, const std::string& conv,
                       const std::string& norm) {
    names[theirs + ".convolution"] = conv;
    names[theirs + ".normalization"] = norm;
  };
  add("embedder.embedder", "conv1", "bn1");
  for (int stage = 0; stage < 4; ++stage) {
    for (std::int64_t block = 0; block < config.layers[stage]; ++block) {
      const std::string theirs = text("encoder.stages.{}.layers.{}", stage, block);
      const std::string ours = text("layer{}.{}", stage + 1, block);
      add(theirs + ".shortcut", ours + ".downsample.0", ours + ".downsample.1");
      for (int i = 0; i < 3; ++i) {
        add(text("{}.layer.{}", theirs, i), text("{}.conv{}", ours, i + 1),
            text("{}.bn{}", ours, i + 1));
      }
    }
  }
  return names;
}

StateDict renamed(const StateDict& state, const ResNetConfig& config) {
  const std::map<std::string, std::string> layers = transformers_layers(config);
  StateDict result;
  result.source = state.source;
  for (const auto& [name, tensor] : state) {
    const std::size_t start = name.starts_with("resnet.") ? name.find('.') + 1 : 0;
    const std::size_t end = name.rfind('.');
    const auto found = layers.find(name.substr(start, end - start));
    const bool known = found != layers.end() && end != std::string::npos;
    result.set(known ? found->second + name.substr(end) : name, tensor);
  }
  return result;
}

}  // namespace

ResNetConfig ResNetConfig::named(std::string_view architecture) {
  const ResNetConfig* known = find_architecture(architecture);
  if (known == nullptr)
    fail(ErrorKind::Value, R"(the architecture is "{}", {})", architecture, unsupported());
  return *known;
}

ResNet ResNet::from_pretrained(std::string_view name, const PretrainedOptions& options) {
  const ModelFolder folder(name, options.files);
  const Json json = folder.json("config.json");
  ResNetConfig config = is_timm(json) ? of_timm(json) : of_transformers(json);
  config.num_classes = class_count(json);
  StateDict state = folder.weights(options);
  if (!is_timm(json)) state = renamed(state, config);

  ResNet model = without_weights([&] { return ResNet(config); });
  // Older files lack batch norm's `num_batches_tracked`.
  for (const auto& [key, buffer] : model.named_buffers()) {
    if (key.ends_with("num_batches_tracked") && !state.contains(key))
      state.set(key, buffer.to(options.device, {.copy = true}));
  }
  load_classifier(model, state, options);
  return model;
}

}  // namespace wick::models
