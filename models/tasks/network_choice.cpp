#include "models/tasks/network_choice.hpp"

#include <wick/onnx.hpp>

#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/loading.hpp"
#include "models/hub/download.hpp"
#include "models/hub/onnx_files.hpp"

namespace wick::models {
namespace {

/// It is false for a family that Wick lacks, and also for a variant of one, such as custom code.
bool is_built_in(const Json& config) {
  try {
    if (family_of(config).read != nullptr) (void)own_head(config, read_spec(config));
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Memory) throw;
    return false;
  }
}

}  // namespace

std::optional<std::string> onnx_network_file(const ModelFolder& folder) {
  const auto has = [&](const std::string& file) { return folder.has(file); };
  if (!folder.named_onnx().empty()) {
    if (!folder.is_cached() && !has_tokenizer("", has)) {
      fail(ErrorKind::Io,
           "{} has no tokenizer beside it or in the folder above, and only the tasks on text take "
           "an ONNX file. To run its graph, use `wick run`, or in code onnx::Model",
           folder.name());
    }
    return folder.named_onnx();
  }
  const std::optional<std::string> file = default_onnx_file(has);
  if (file && !(folder.has_weights() && is_built_in(folder.optional_json("config.json"))))
    return folder.path(*file);
  // A quantized variant gives other results, so only the caller may choose one.
  if (const std::string advice = file ? "" : folder.onnx_advice();
      !advice.empty() && has_tokenizer("", has) && !folder.has_weights()) {
    const std::string rest =
        folder.is_cached() ? ". If the cached copy is incomplete, " + download_advice(folder.name())
                           : "";
    fail(ErrorKind::Io, "{} has neither model.safetensors nor model.onnx{}{}", folder.name(),
         advice, rest);
  }
  return std::nullopt;
}

Modality modality(std::string_view name) {
  const ModelFolder folder(name, nullptr);
  if (onnx_network_file(folder)) return Modality::Text;
  switch (family_of(folder.json("config.json")).kind) {
    case FamilyKind::Speech: return Modality::Audio;
    case FamilyKind::Picture: return Modality::Image;
    case FamilyKind::Contrastive: return Modality::TextAndImage;
    default: return Modality::Text;
  }
}

std::filesystem::path download(std::string_view name, Transport& transport,
                               const DownloadOptions& options) {
  return download(name, transport, options, {is_built_in, onnx::external_files});
}

}  // namespace wick::models
