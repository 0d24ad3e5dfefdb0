#include "models/vision/picture_config.hpp"

#include "models/families/families.hpp"

namespace wick::models {
namespace {

/// A key at the top level of the file overrides the same key in `pretrained_cfg`.
Json timm_entry(const Json& config, std::string_view key) {
  return config.contains(key) ? config[key] : timm_settings(config)[key];
}

}  // namespace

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
    architecture.allow_only({R"("ResNetForImageClassification")", R"("ResNetModel")"});
    if (architecture.string().ends_with("Model")) return 0;
  }
  return label_count(config, 2);
}

std::vector<std::string> class_labels(const Json& config) {
  Json names = is_timm(config) ? timm_entry(config, "label_names") : config["id2label"];
  if (is_timm(config) && names.is_null()) names = config["labels"];
  return label_names(names, class_count(config), "");
}

}  // namespace wick::models
