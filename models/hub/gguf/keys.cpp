#include "models/hub/gguf/keys.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "models/hub/json_object.hpp"

namespace wick::models::gguf {
namespace {

Json metadata_json(const files::GgufMetadata& metadata, const std::string& path) {
  // The lists that are settings have an item for each layer, or for each label.
  constexpr std::int64_t kMostItems = 1024;
  JsonObject members;
  for (const auto& [key, value] : metadata) members[key] = value.json(kMostItems);
  return Json::parse(json_text(members), path);
}

}  // namespace

Model::Model(std::string path, files::GgufFile file)
    : path(std::move(path)),
      file(std::move(file)),
      metadata(metadata_json(this->file.metadata, this->path)) {}

const Architecture& Model::architecture() const {
  metadata["general.type"].allow_only({R"("model")"});
  const Json name = metadata["general.architecture"];
  std::string known;
  for (const Architecture& each : architectures()) {
    if (each.name == name.view()) return each;
    known += text("{}{}", known.empty() ? "" : ", ", each.name);
  }
  name.refuse("which Wick does not support: it has " + known);
}

const files::GgufTensor* Model::tensor(std::string_view name) const {
  const auto found = std::ranges::find(file.tensors, name, &files::GgufTensor::name);
  return found != file.tensors.end() ? &*found : nullptr;
}

const files::GgufValue* Keys::list(std::string_view key, bool of_strings) {
  const Json json = (*this)[key];
  const auto found = model_.file.metadata.find(prefix_ + std::string(key));
  if (found == model_.file.metadata.end()) return nullptr;
  const files::GgufValue& value = found->second;
  if (!value.is_list || (value.kind == files::GgufValue::Kind::String) != of_strings)
    json.refuse(text("but it must be a list of {}", of_strings ? "strings" : "numbers"));
  return &value;
}

void Keys::refuse_unread() const {
  for (const auto& [key, value] : model_.file.metadata) {
    if (key.starts_with(prefix_) && !read_.contains(key))
      model_.metadata[key].refuse("but Wick does not apply this key");
  }
}

}  // namespace wick::models::gguf
