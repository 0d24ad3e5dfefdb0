// PEFT's names for tensors are the model's own, after a prefix. Where it saves a tensor of an
// adapted layer itself, as it does for a head, the layer's name is followed by "base_layer".
#include <wick/models/adapter.hpp>

#include <wick/file.hpp>
#include <wick/io.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "models/hub/adapter_config.hpp"
#include "models/hub/folder_writing.hpp"
#include "models/hub/model_folder.hpp"

namespace wick::models {
namespace {

constexpr std::string_view kPeftPrefix = "base_model.model.";
constexpr std::string_view kPeftBaseLayer = ".base_layer";
constexpr std::string_view kAdapterConfig = "adapter_config.json";
constexpr std::string_view kAdapterWeights = "adapter_model.safetensors";
constexpr std::string_view kPickledAdapterWeights = "adapter_model.bin";

StateDict with_model_names(const StateDict& stored) {
  StateDict tensors;
  tensors.source = stored.source;
  for (const auto& [peft_name, tensor] : stored) {
    if (!peft_name.starts_with(kPeftPrefix)) {
      fail(ErrorKind::Format, R"({} has "{}", but PEFT's names start with "{}")", stored.source,
           peft_name, kPeftPrefix);
    }
    std::string name = peft_name.substr(kPeftPrefix.size());
    const std::string_view layer = std::string_view(name).substr(0, name.rfind('.'));
    if (layer.ends_with(kPeftBaseLayer))
      name.erase(layer.size() - kPeftBaseLayer.size(), kPeftBaseLayer.size());
    tensors.set(std::move(name), tensor);
  }
  return tensors;
}

StateDict with_peft_names(const nn::lora::Snapshot& snapshot) {
  StateDict stored;
  stored.metadata["format"] = "pt";
  for (auto [name, tensor] : snapshot.tensors) {
    const std::size_t dot = name.rfind('.');
    if (dot != std::string::npos &&
        std::ranges::count(snapshot.plan.targets, name.substr(0, dot), &nn::lora::Target::name) > 0)
      name.insert(dot, kPeftBaseLayer);
    stored.set(text("{}{}", kPeftPrefix, name), tensor);
  }
  return stored;
}

}  // namespace

void load_adapter(nn::Module& module, std::string_view name, const FolderOptions& options) {
  const Op op("load_adapter");
  const ModelFolder folder(name, options.files);
  nn::lora::Plan plan =
      read_adapter_config(folder.json(kAdapterConfig), nn::lora::submodules(module));
  const bool pickled = !folder.has(kAdapterWeights) && folder.has(kPickledAdapterWeights);
  const std::string path = folder.path(pickled ? kPickledAdapterWeights : kAdapterWeights);
  nn::lora::restore(module, std::move(plan),
                    with_model_names(folder.source().tensors(path, Device::cpu())));
}

void save_adapter(const nn::Module& module, const std::filesystem::path& folder,
                  const SaveAdapterOptions& options) {
  const Op op("save_adapter");
  std::error_code ignored;
  if (exists(folder / "config.json", ignored)) {
    fail(ErrorKind::Io,
         "{} has a model, which would load with this adapter on top, even if its weights have it "
         "already: "
         "give the adapter a folder of its own",
         folder.string());
  }
  const nn::lora::Snapshot snapshot = nn::lora::snapshot(module);
  const std::string config =
      adapter_config_text(snapshot.plan, nn::lora::submodules(module), options);
  write_folder(folder, [&](const std::filesystem::path& staging) {
    save(with_peft_names(snapshot), staging / kAdapterWeights);
    write_file(staging / kAdapterConfig, config);
  });
}

}  // namespace wick::models
