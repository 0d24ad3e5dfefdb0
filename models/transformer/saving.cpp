#include "models/transformer/saving.hpp"

#include <wick/file.hpp>
#include <wick/io.hpp>
#include <wick/json.hpp>
#include <wick/nn/lora.hpp>

#include <algorithm>

#include "models/hub/json_object.hpp"
#include "models/hub/stored_weights.hpp"

namespace wick::models {
namespace {

void set_labels(JsonObject& config, const std::vector<std::string>& labels) {
  // These would describe the old head.
  for (const char* key : {"id2label", "label2id", "num_labels", "_num_labels", "problem_type"})
    config.erase(key);
  if (labels.empty()) return;
  JsonObject names;
  JsonObject ids;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    names[std::to_string(i)] = json_string(labels[i]);
    ids[labels[i]] = std::to_string(i);
  }
  config["id2label"] = json_text(names);
  config["label2id"] = json_text(ids);
}

bool has_quantized_weights(const nn::Module& module) {
  return std::ranges::any_of(module.named_buffers(), [](const StateDict::Entry& entry) {
    return entry.first.ends_with(".output_scale") || format_in_name(entry.first);
  });
}

StateDict weights_to_save(const nn::Module& module) {
  const StateDict buffers = module.named_buffers();
  const StateDict parameters = module.named_parameters();
  const StateDict unmerged = module.state_dict();
  StateDict weights;
  // A tied weight is saved under its first name alone, unless merging has given another its own.
  for (const auto& [name, tensor] : nn::merged_state_dict(module)) {
    if (parameters.contains(name) || buffers.contains(name) ||
        !tensor.is_alias_of(unmerged.at(name)))
      weights.set(name, tensor);
  }
  weights.metadata["format"] = "pt";
  return weights;
}

}  // namespace

std::string present_config(const Network& network) {
  const Origin& origin = network.origin;
  JsonObject config = json_members(origin.config);
  // transformers 4 reads the second key, and 5 the first.
  config["dtype"] = config["torch_dtype"] = json_string(to_string(network.dtype()));
  config.erase("quantization_config");
  if (has_quantized_weights(network)) config["quantization_config"] = kOwnQuantization;
  if (!origin.keeps_architecture) {
    const Spec& spec = network.spec();
    const std::string& end = network.head() == Head::None
                                 ? spec.bare_architecture
                                 : spec.heads.at(network.head()).architecture;
    config["architectures"] = '[' + json_string(origin.class_name + end) + ']';
  }
  // Merging an adapter into a tied head unties it. T5 is left alone, where this key also sets a
  // scale.
  if (network.head() == Head::LanguageModel && network.spec().shared_words.empty() &&
      !network.ties_head())
    config["tie_word_embeddings"] = "false";
  if (!origin.keeps_labels) set_labels(config, network.labels);
  return json_text(config, true);
}

void write_weights(const nn::Module& module, const std::filesystem::path& folder) {
  save(weights_to_save(module), folder / "model.safetensors");
}

void write_model_files(const Transformer& model, const std::filesystem::path& folder) {
  const Network& network = Network::of(model);
  StateDict weights = weights_to_save(network);
  if (network.head() == Head::LanguageModel && !network.ties_head()) {
    // transformers shares a head's bias between its two names only while the words are tied.
    const HeadSpec& head = network.spec().heads.at(Head::LanguageModel);
    if (!head.bias_alias.empty()) weights.set(head.output + ".bias", weights.at(head.bias_alias));
  }
  save(weights, folder / "model.safetensors");
  write_file(folder / "config.json", present_config(network));
  for (const auto& [name, contents] : network.origin.files) write_file(folder / name, contents);
}

}  // namespace wick::models
