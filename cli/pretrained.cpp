#include "pretrained.hpp"

#include <wick/io.hpp>
#include <wick/models/pretrained.hpp>

#include <filesystem>
#include <iostream>

#include "download/download.hpp"
#include "extension.hpp"
#include "format.hpp"
#include "trained/stored.hpp"

namespace wick::cli {
namespace {

void refuse_trained_folder(const std::filesystem::path& model) {
  const std::filesystem::path weights = model / kModelFile;
  std::error_code ignored;
  if (exists(model / "config.json", ignored) || !exists(weights, ignored)) return;
  if (read_catalog(weights).metadata.contains("model")) {
    fail(ErrorKind::Value,
         "{0} is a model that `wick train` wrote. To use it: wick predict {0} FILE",
         model.string());
  }
}

bool is_in_cache(const std::string& model) {
  try {
    return !models::find_model(model).empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void prepare_model(const std::string& model) {
  if (std::error_code ignored; std::filesystem::exists(model, ignored)) {
    refuse_trained_folder(model);
    return;
  }
  // The loader says what is wrong with a path, or with a model that cannot be downloaded now.
  if (!models::is_hub_name(model) || models::is_hub_offline()) return;
  try {
    download(model, {.update = false});
  } catch (const Error& error) {
    // A mistyped path can look just like a name on the hub.
    if (!is_in_cache(model)) {
      const bool is_file = extension_of(model) == ".gguf" || extension_of(model) == ".onnx";
      fail(error.kind(), R"(there is no {} "{}", and Wick {})", is_file ? "file" : "folder", model,
           error.what());
    }
    // The loader refuses the cached copy if it is known to lack something that this command needs.
    std::cerr << text("wick: {}. Trying the cached copy\n", error.what());
  }
}

}  // namespace wick::cli
