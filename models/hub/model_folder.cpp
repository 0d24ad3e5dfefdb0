#include "models/hub/model_folder.hpp"

#include <wick/io.hpp>

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "models/hub/casting.hpp"

namespace wick::models {

ModelFolder::ModelFolder(std::string_view name) : name_(name), folder_(find_model(name)) {}

bool ModelFolder::has(std::string_view file) const {
  std::error_code ignored;
  return std::filesystem::exists(folder_ / file, ignored);
}

std::filesystem::path ModelFolder::path(std::string_view file) const {
  if (has(file)) return folder_ / file;
  if (folder_ == name_) fail(ErrorKind::Io, "the folder {} has no {}", name_, file);
  fail(ErrorKind::Io, "the cached copy of {0} has no {1}. To get it: hf download {0} {1}", name_,
       file);
}

Json ModelFolder::optional_json(std::string_view file) const {
  return has(file) ? json(file) : Json::parse("null", (folder_ / file).string());
}

StateDict ModelFolder::weights(const PretrainedOptions& options) const {
  constexpr std::array kFiles{"model.safetensors", "model.safetensors.index.json",
                              "pytorch_model.bin", "pytorch_model.bin.index.json"};
  const auto* found = std::ranges::find_if(kFiles, [&](const char* file) { return has(file); });
  StateDict state = load(path(found != kFiles.end() ? *found : kFiles[0]), {options.device});
  if (!options.dtype) return state;
  if (!is_floating_point(*options.dtype))
    fail(ErrorKind::DType, "a model's dtype must be a floating one, not {}", *options.dtype);
  cast_floats(state, *options.dtype);
  return state;
}

}  // namespace wick::models
