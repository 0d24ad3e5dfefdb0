#include "models/hub/model_folder.hpp"

#include <algorithm>
#include <filesystem>

#include "base/fail.hpp"
#include "models/hub/gguf/source.hpp"
#include "models/hub/onnx_files.hpp"
#include "models/hub/shard_index.hpp"

namespace wick::models {
namespace {

bool is_gguf_file(const std::string& path, const FileSystem* files) {
  // On the disk, `find_model` has already refused any other kind of file.
  std::error_code ignored;
  return files != nullptr ? gguf::has_extension(path)
                          : std::filesystem::is_regular_file(path, ignored) && !is_onnx_name(path);
}

std::unique_ptr<const FileSource> source_of_folder(const FileSystem* files) {
  return files != nullptr ? file_system_source(*files) : disk_source();
}

/// What to add to an error about a folder that has GGUF files in place of a model's usual ones.
std::string file_path_advice(const FileSource& source, const std::string& folder) {
  if (source.has(source.join(folder, "config.json"))) return "";
  std::vector<std::string> names = source.names_in(folder);
  std::erase_if(names, [](const std::string& name) { return !gguf::has_extension(name); });
  if (names.empty()) return "";
  // Of a split file's parts, this names the first.
  return text(". To load a GGUF file, give its own path, such as {}",
              source.join(folder, std::ranges::min(names)));
}

}  // namespace

ModelFolder::ModelFolder(std::string_view name, const FileSystem* files, Download needed)
    : name_(name),
      folder_(files != nullptr ? name_ : find_model(name, needed).string()),
      is_cached_(folder_ != name_),
      is_gguf_(is_gguf_file(folder_, files)),
      source_(is_gguf_ ? gguf::folder_source(folder_, files) : source_of_folder(files)),
      needed_(needed) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (!is_onnx_name(folder_)) return;
  // A folder's name may end in ".onnx" too.
  if (files != nullptr ? !source_->has(source_->join(".", folder_))
                       : fs::is_directory(folder_, ignored))
    return;
  onnx_ = files != nullptr ? source_->join(".", folder_) : folder_;
  // The file's own link is not followed, because in the cache it leads away from its neighbours.
  const std::string whole =
      files != nullptr ? onnx_ : fs::absolute(onnx_).lexically_normal().generic_string();
  folder_ =
      model_folder_of_onnx(whole, [&](const std::string& path) { return source_->has(path); });
  if (folder_.size() > 1) folder_.pop_back();
  if (folder_.empty()) folder_ = ".";
}

Listing ModelFolder::listing() const {
  return is_cached() && !is_gguf_ ? known_listing(folder_).value_or(Listing()) : Listing();
}

std::string ModelFolder::subfolder(std::string_view folder) const {
  // Only this folder knows the hub name, which an error needs to say how to download the rest.
  (void)path(text("{}config.json", folder));
  for (const auto& [file, entry] : listing()) {
    if (file.starts_with(folder) && is_settings_file(file)) (void)path(file);
  }
  return source_->join(folder_, folder);
}

bool ModelFolder::has(std::string_view file) const {
  if (source_->has(source_->join(folder_, file))) return true;
  if (is_settings_file(file) && listing().contains(file)) report_missing(file);
  return false;
}

void ModelFolder::report_missing(std::string_view file) const {
  if (is_gguf_) fail(ErrorKind::Io, "the GGUF file {} has nothing that stands for {}", name_, file);
  const std::string others = file == kWeightFiles[0] ? onnx_advice() : "";
  if (!is_cached()) {
    fail(ErrorKind::Io, "the folder {} has no {}{}{}", onnx_.empty() ? name_ : folder_, file,
         file_path_advice(*source_, folder_), others);
  }
  fail(ErrorKind::Io, "the cached copy of {} has no {}. To get it, {}{}", name_, file,
       download_advice(name_, needed_), others);
}

std::string ModelFolder::path(std::string_view file) const {
  if (!has(file)) report_missing(file);
  return source_->join(folder_, file);
}

Json ModelFolder::optional_json(std::string_view file) const {
  return has(file) ? json(file) : Json::parse("null", source_->join(folder_, file));
}

std::optional<std::string> ModelFolder::missing_chat_template() const {
  for (const auto& [file, entry] : listing()) {
    if (is_chat_template_file(file) && !has(file)) {
      return text("the cached copy of {} has no {}. To get it, {}", name_, file,
                  download_advice(name_, needed_));
    }
  }
  return std::nullopt;
}

std::optional<std::string> ModelFolder::missing_shard(std::string_view index) const {
  for (const auto& [shard, tensors] : tensors_by_shard(json(index))) {
    if (!has(shard)) return shard;
  }
  return std::nullopt;
}

std::string ModelFolder::onnx_advice() const {
  std::vector<std::string> paths = names_in("");
  for (const std::string& name : names_in("onnx")) paths.push_back("onnx/" + name);
  return models::onnx_advice(paths);
}

bool ModelFolder::has_weights() const {
  return std::ranges::any_of(kWeightFiles, [&](std::string_view file) {
    return has(file) || has(text("{}{}", file, kIndexSuffix));
  });
}

std::string ModelFolder::weights_path() const {
  if (!onnx_.empty()) {
    fail(ErrorKind::Value,
         "{} is an ONNX file, which only the tasks that embed, rerank, classify, tag or answer "
         "take, and only for text. To run its graph, use `wick run`, or in code onnx::Model",
         name_);
  }
  // A folder may have the index of each format, but the shards of only one.
  std::optional<std::string> lacking;
  for (const std::string_view file : kWeightFiles) {
    if (has(file)) return source_->join(folder_, file);
    const std::string index = text("{}{}", file, kIndexSuffix);
    if (!has(index)) continue;
    const std::optional<std::string> shard = missing_shard(index);
    if (!shard) return source_->join(folder_, index);
    if (!lacking) lacking = shard;
  }
  report_missing(lacking.value_or(std::string(kWeightFiles[0])));
}

StateDict ModelFolder::weights(const PretrainedOptions& options, const MatrixRoles& roles) const {
  if (options.dtype && !is_floating_point(*options.dtype))
    fail(ErrorKind::DType, "a model's dtype must be a floating one, not {}", *options.dtype);
  if (const std::optional<BlockFormat> format = wanted_format(options);
      format &&
      (!options.device.is_cpu() || options.dtype.value_or(DType::Float32) != DType::Float32)) {
    fail(ErrorKind::Value,
         "a model in {} computes in float32 on the CPU, so it takes no other dtype or device",
         block_info(*format).name);
  }
  return source_->weights(weights_path(), options, roles);
}

std::string model_type(std::string_view name) {
  const Json config = ModelFolder(name, nullptr).json("config.json");
  return config[config.contains("architecture") ? "architecture" : "model_type"].string();
}

}  // namespace wick::models
