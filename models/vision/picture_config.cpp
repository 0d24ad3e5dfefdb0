#include "models/vision/picture_config.hpp"

#include <charconv>

#include "base/text.hpp"
#include "models/hub/families.hpp"

namespace wick::models {
namespace {

/// A key at the top level of the file overrides the same key in `pretrained_cfg`.
Json timm_entry(const Json& config, std::string_view key) {
  return config.contains(key) ? config[key] : timm_settings(config)[key];
}

std::int64_t checked_classes(const Json& count, std::int64_t otherwise) {
  return count.integer(otherwise) == 0 ? 0 : count.count(kMostClasses, otherwise);
}

}  // namespace

PictureFamily picture_family(const Json& config) {
  if (is_timm(config)) return PictureFamily::ResNet;
  check_family(config, {R"("resnet")", R"("vit")"});
  return config["model_type"].string() == "vit" ? PictureFamily::ViT : PictureFamily::ResNet;
}

Json timm_settings(const Json& config) {
  return config.contains("pretrained_cfg") ? config["pretrained_cfg"] : config;
}

std::vector<Json> timm_input_size(const Json& config) {
  const Json size = timm_settings(config)["input_size"];
  if (size.is_null()) return Json::parse("[3, 224, 224]", "timm's default").items();
  if (size.items().size() != 3) size.refuse("but it must be [channels, height, width]");
  return size.items();
}

std::int64_t class_count(const Json& config) {
  if (is_timm(config)) return checked_classes(timm_entry(config, "num_classes"), 1000);
  for (const Json& architecture : config["architectures"].items()) {
    architecture.allow_only({R"("ResNetForImageClassification")", R"("ResNetModel")",
                             R"("ViTForImageClassification")", R"("ViTModel")"});
    if (architecture.string().ends_with("Model")) return 0;
  }
  // transformers leaves out the labels when they are its two defaults.
  if (config["id2label"].is_null()) return checked_classes(config["num_labels"], 2);
  std::int64_t count = 0;
  config["id2label"].each_member(
      [&](const std::string& /*id*/, const Json& /*label*/) { ++count; });
  return count;
}

std::vector<std::string> class_labels(const Json& config) {
  std::vector<std::string> labels(class_count(config));
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = std::to_string(i);
  Json names = is_timm(config) ? timm_entry(config, "label_names") : config["id2label"];
  if (is_timm(config) && names.is_null()) names = config["labels"];
  const auto text_of = [](const Json& name) {
    return name.is_number() ? name.dump() : name.string();
  };
  if (names.is_array()) {
    const std::vector<Json> items = names.items();
    if (items.size() != labels.size())
      names.refuse(text("but there are {} classes", labels.size()));
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = text_of(items[i]);
    return labels;
  }
  names.each_member([&](const std::string& key, const Json& name) {
    std::size_t id = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
    if (error != std::errc() || end != key.data() + key.size() || id >= labels.size())
      name.refuse(text("but its key must be a class's number, below {}", labels.size()));
    labels[id] = text_of(name);
  });
  return labels;
}

}  // namespace wick::models
