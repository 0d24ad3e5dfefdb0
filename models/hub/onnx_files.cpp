#include "models/hub/onnx_files.hpp"

#include <wick/text.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "models/hub/listing.hpp"

namespace wick::models {

bool is_onnx_name(std::string_view name) {
  return name.ends_with(".onnx") || name.ends_with(".ONNX");
}

bool has_tokenizer(const std::string& folder, const HasFile& has) {
  const auto is_there = [&](std::string_view file) { return has(text("{}{}", folder, file)); };
  return is_there("tokenizer.json") || std::ranges::any_of(kVocabularyFiles, is_there) ||
         std::ranges::any_of(kSentencePieceFiles, is_there);
}

std::string model_folder_of_onnx(std::string_view file, const HasFile& has) {
  std::string own = folder_of_path(file);
  if (own.size() < 2) return own;
  std::string above = folder_of_path(std::string_view(own).substr(0, own.size() - 1));
  if (!has_tokenizer(above, has) && !has(above + "modules.json")) return own;
  if (!has_tokenizer(own, has)) return above;
  // The subfolder "onnx" often has a copy of the tokenizer, but not of the pooling or the labels.
  const auto is_only_above = [&](const char* name) {
    return has(above + name) && !has(own + name);
  };
  const bool is_partial = is_only_above("modules.json") || is_only_above("config.json");
  return own == above + "onnx/" && is_partial ? above : own;
}

std::optional<std::string> default_onnx_file(const HasFile& has) {
  for (const char* file : {"model.onnx", "onnx/model.onnx"}) {
    // An adapter beside a model is part of it, and cannot be applied to an ONNX network.
    if (has(file) && has_tokenizer("", has) && !has("adapter_config.json")) return file;
  }
  return std::nullopt;
}

std::string onnx_advice(std::vector<std::string> paths) {
  std::erase_if(paths, [](const std::string& path) { return !is_onnx_name(path); });
  if (paths.empty()) return "";
  std::ranges::sort(paths);
  return ". For a task on text to run an ONNX file, put a slash and one of these after the name: " +
         quoted_names(paths);
}

}  // namespace wick::models
