#include "models/hub/model_folder.hpp"

#include <wick/io.hpp>

#include <array>
#include <utility>

#include "base/fail.hpp"
#include "models/hub/shard_index.hpp"

namespace wick::models {

ModelFolder::ModelFolder(std::string_view name, const FileSystem* files, Download needed)
    : name_(name),
      folder_(files != nullptr ? name_ : find_model(name, needed).string()),
      source_(files != nullptr ? file_system_source(*files) : disk_source()),
      needed_(needed) {}

std::string ModelFolder::subfolder(std::string_view folder) const {
  // Only this folder knows the hub name, which an error needs to say how to download the rest.
  (void)path(text("{}config.json", folder));
  return source_->join(folder_, folder);
}

bool ModelFolder::has(std::string_view file) const {
  return source_->has(source_->join(folder_, file));
}

void ModelFolder::report_missing(std::string_view file, Download needed) const {
  if (!is_cached()) fail(ErrorKind::Io, "the folder {} has no {}", name_, file);
  fail(ErrorKind::Io, "the cached copy of {} has no {}. To get it: {}", name_, file,
       download_command(name_, needed));
}

std::string ModelFolder::path(std::string_view file) const {
  if (!has(file)) report_missing(file, needed_);
  return source_->join(folder_, file);
}

Json ModelFolder::optional_json(std::string_view file) const {
  return has(file) ? json(file) : Json::parse("null", source_->join(folder_, file));
}

std::optional<std::string> ModelFolder::missing_shard(std::string_view index) const {
  for (const auto& [shard, tensors] : tensors_by_shard(json(index))) {
    if (!has(shard)) return shard;
  }
  return std::nullopt;
}

std::string ModelFolder::weights_path() const {
  constexpr std::array<std::pair<std::string_view, Download>, 2> kFormats{
      {{"model.safetensors", Download::Safetensors}, {"pytorch_model.bin", Download::PyTorch}}};
  // A download of the JSON files brings the index of each format, but the shards of at most one.
  std::optional<std::pair<std::string, Download>> incomplete;
  for (const auto& [file, format] : kFormats) {
    if (has(file)) return source_->join(folder_, file);
    const std::string index = text("{}{}", file, kIndexSuffix);
    if (!has(index)) continue;
    const std::optional<std::string> shard = missing_shard(index);
    if (!shard) return source_->join(folder_, index);
    if (!incomplete) incomplete.emplace(*shard, format);
  }
  if (incomplete) report_missing(incomplete->first, incomplete->second);
  if (!is_cached()) report_missing(kFormats[0].first, Download::Safetensors);
  fail(ErrorKind::Io,
       "the cached copy of {} has no model.safetensors. To get it: {}\n"
       "Or, for a model that has only pytorch_model.bin: {}",
       name_, download_command(name_, Download::Safetensors),
       download_command(name_, Download::PyTorch));
}

StateDict ModelFolder::weights(const PretrainedOptions& options) const {
  StateDict state = source_->tensors(weights_path(), options.device);
  if (!options.dtype) return state;
  if (!is_floating_point(*options.dtype))
    fail(ErrorKind::DType, "a model's dtype must be a floating one, not {}", *options.dtype);
  cast_floats(state, *options.dtype);
  return state;
}

std::string model_type(std::string_view name) {
  const Json config = ModelFolder(name, nullptr).json("config.json");
  return config[config.contains("architecture") ? "architecture" : "model_type"].string();
}

}  // namespace wick::models
