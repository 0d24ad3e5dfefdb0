#include "models/tasks/embedder_settings.hpp"

#include <wick/file.hpp>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/fail.hpp"
#include "models/families/families.hpp"
#include "models/families/loading.hpp"
#include "models/hub/json_object.hpp"
#include "models/tasks/network_choice.hpp"
#include "models/tasks/text_task.hpp"

namespace wick::detail {
namespace {

using models::Json;
using models::ModelFolder;
using models::Pooling;

struct PoolingName {
  Pooling pooling;
  std::string_view name;
  /// Older files have a flag for each mode, and concatenate the vectors in this table's order.
  std::string_view flag;
};

constexpr std::array<PoolingName, 6> kPoolings{
    {{Pooling::Cls, "cls", "pooling_mode_cls_token"},
     {Pooling::Max, "max", "pooling_mode_max_tokens"},
     {Pooling::Mean, "mean", "pooling_mode_mean_tokens"},
     {Pooling::MeanSqrtLength, "mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"},
     {Pooling::WeightedMean, "weightedmean", "pooling_mode_weightedmean_tokens"},
     {Pooling::LastToken, "lasttoken", "pooling_mode_lasttoken"}}};

std::vector<Pooling> read_poolings(const Json& json) {
  std::vector<Pooling> poolings;
  if (const Json mode = json["pooling_mode"]; !mode.is_null()) {
    for (const Json& name : mode.is_array() ? mode.items() : std::vector{mode}) {
      const auto* known = std::ranges::find(kPoolings, name.string(), &PoolingName::name);
      if (known == kPoolings.end()) name.refuse("which Wick does not support");
      if (std::ranges::count(poolings, known->pooling) > 0)
        name.refuse("but the list has it already");
      poolings.push_back(known->pooling);
    }
  } else {
    json.each_member([](const std::string& key, const Json& flag) {
      if (key.starts_with("pooling_mode_") &&
          std::ranges::count(kPoolings, key, &PoolingName::flag) == 0)
        flag.allow_only({"false"});
    });
    for (const PoolingName& known : kPoolings) {
      if (json[known.flag].boolean(false)) poolings.push_back(known.pooling);
    }
    // The mean is the default only where no flag is set.
    if (poolings.empty() && json["pooling_mode_mean_tokens"].boolean(true)) return {Pooling::Mean};
  }
  if (poolings.empty()) json.refuse("but it must choose a pooling mode");
  return poolings;
}

/// The folder of a module, with a trailing slash, or "" if it is the model's own folder.
std::string folder_of(const Json& module) {
  const std::string given = module["path"].string("");
  const std::filesystem::path path = given;
  if (path.has_root_path() || std::count(path.begin(), path.end(), "..") > 0 ||
      given.find('\0') != std::string::npos)
    module["path"].refuse("but it must be inside the model's folder");
  return (path / "").generic_string();
}

/// Modules are known by their class names alone, because their packages have moved between versions
/// of sentence-transformers.
bool is_module(const Json& module, std::string_view name) {
  const std::string_view type = module["type"].view();
  return type.starts_with("sentence_transformers.") && type.substr(type.rfind('.') + 1) == name;
}

/// Reads the modules after the first, which is the transformer.
void read_modules(const ModelFolder& folder, std::span<const Json> modules,
                  const models::EmbedderOptions& options, EmbedderSettings& settings) {
  constexpr std::size_t kMostModules = 64;
  if (modules.size() > kMostModules)
    modules[kMostModules]["type"].refuse(
        text("but a model may have only {} modules after its first", kMostModules));
  const auto next_is = [&](std::string_view name) {
    return !modules.empty() && is_module(modules[0], name);
  };
  if (next_is("Pooling")) {
    const std::string file = folder_of(modules[0]) + "config.json";
    const Json pooling = options.pooling ? folder.optional_json(file) : folder.json(file);
    if (!options.pooling) settings.poolings = read_poolings(pooling);
    settings.pools_prompt = pooling["include_prompt"].boolean(true);
    modules = modules.subspan(1);
  }
  for (; next_is("Dense"); modules = modules.subspan(1))
    settings.dense_folders.push_back(folder.subfolder(folder_of(modules[0])));
  settings.normalizes = next_is("Normalize");
  if (settings.normalizes) modules = modules.subspan(1);
  if (!modules.empty()) {
    modules[0]["type"].refuse(
        "which Wick does not support: it has a Transformer, then a Pooling, any Dense modules, and "
        "Normalize");
  }
}

void read_prompts(const Json& json, EmbedderSettings& settings) {
  json["model_type"].allow_only({R"("SentenceTransformer")"});
  if (!json["truncate_dim"].is_null())
    settings.truncate_dim = json["truncate_dim"].count(INT32_MAX);
  json["prompts"].each_member([&](const std::string& name, const Json& prompt) {
    settings.prompts[name] = prompt.string("");
  });
  if (const Json name = json["default_prompt_name"]; !name.is_null())
    settings.default_prompt = json["prompts"][name.string()].string();
  settings.model_config = json.dump();
}

void read_lengths(const ModelFolder& folder, const std::string& inner, EmbedderSettings& settings) {
  const Json json = folder.optional_json(inner + "sentence_bert_config.json");
  for (const char* key : {"model_args", "tokenizer_args", "config_args", "model_kwargs",
                          "processor_kwargs", "config_kwargs", "processing_kwargs"})
    json[key].allow_only({"{}"});
  json["tokenizer_name_or_path"].allow_only({});
  json["transformer_task"].allow_only({R"("feature-extraction")"});
  json["modality_config"]["text"]["method_output_name"].allow_only({R"("last_hidden_state")"});
  if (const Json message = json["modality_config"]["message"]; !message.is_null())
    message.refuse("so each text would go through a chat template, which Wick does not apply");
  settings.lowers_case = json["do_lower_case"].boolean(false);
  settings.max_seq_length = models::read_max_seq_length(folder, inner);
}

std::string pooling_config(const EmbedderSettings& settings, std::int64_t width) {
  models::JsonObject json{{"word_embedding_dimension", std::to_string(width)},
                          {"include_prompt", settings.pools_prompt ? "true" : "false"}};
  // Every version reads the flags, but they cannot give an order other than their own.
  if (std::ranges::adjacent_find(settings.poolings, std::greater_equal()) ==
      settings.poolings.end()) {
    for (const PoolingName& known : kPoolings)
      json[std::string(known.flag)] =
          std::ranges::count(settings.poolings, known.pooling) > 0 ? "true" : "false";
  } else {
    std::string list;
    for (const Pooling pooling : settings.poolings)
      list += (list.empty() ? "" : ", ") +
              json_string(kPoolings.at(static_cast<std::size_t>(pooling)).name);
    json["pooling_mode"] = '[' + list + ']';
  }
  return models::json_text(json, true);
}

}  // namespace

void refuse_without_pooling(const ModelFolder& folder) {
  const std::string& name = folder.name();
  std::string message =
      text("{} has no modules.json with a Pooling, to say how it pools its tokens", name);
  const Json config = folder.optional_json("config.json");
  for (const Json& architecture : config["architectures"].items()) {
    if (!architecture.view().ends_with("Model"))
      message += text(", and a {} is not made for embedding", architecture.view());
  }
  message += ". To embed with it all the same, set the option pooling (--pooling mean)";
  if (folder.is_cached()) {
    message += ". If the cached copy is incomplete, " + models::download_advice(name);
  }
  fail(ErrorKind::Value, "{}", message);
}

EmbedderSettings EmbedderSettings::read(std::string_view name, const models::FileSystem* files,
                                        const models::EmbedderOptions& options) {
  using models::FamilyKind;
  const ModelFolder folder(name, files);
  EmbedderSettings settings;
  read_prompts(folder.optional_json("config_sentence_transformers.json"), settings);
  std::string inner;
  if (const std::vector<Json> modules = folder.optional_json("modules.json").items();
      !modules.empty()) {
    if (!is_module(modules[0], "Transformer") && !is_module(modules[0], "CLIPModel"))
      modules[0]["type"].refuse("but the first module must be a Transformer");
    inner = folder_of(modules[0]);
    read_modules(folder, std::span(modules).subspan(1), options, settings);
  }
  settings.transformer = inner.empty() ? std::string(name) : folder.subfolder(inner);
  read_lengths(folder, inner, settings);
  settings.long_texts = options.long_texts;
  if (options.pooling) settings.poolings = {*options.pooling};

  const ModelFolder network(settings.transformer, files);
  settings.onnx_file = folder.named_onnx();
  if (settings.onnx_file.empty()) settings.onnx_file = onnx_network_file(network).value_or("");
  // Only the graph can say whether it needs a pooling.
  if (!settings.onnx_file.empty()) return settings;

  const Json config = models::read_config(network);
  const models::Family& family =
      models::family_of(config, {FamilyKind::Encoder, FamilyKind::Decoder,
                                 FamilyKind::EncoderDecoder, FamilyKind::Contrastive});
  // For T5, sentence-transformers pools the encoder's states, but for BART the decoder's.
  if (family.model_type == "bart") config["model_type"].refuse("which Wick cannot embed with");
  if (family.kind == FamilyKind::Contrastive) {
    if (!settings.poolings.empty())
      fail(ErrorKind::Value, "CLIP pools its tokens by itself, and takes no pooling");
  } else if (settings.poolings.empty()) {
    refuse_without_pooling(folder);
  }
  return settings;
}

std::string EmbedderSettings::prompt(const models::EmbedOptions& options) const {
  if (options.prompt && options.prompt_name)
    fail(ErrorKind::Value, "give a prompt or a prompt's name, but not both");
  if (!options.prompt_name) return options.prompt.value_or(default_prompt);
  if (const auto found = prompts.find(*options.prompt_name); found != prompts.end())
    return found->second;
  std::string known;
  for (const auto& entry : prompts) known += (known.empty() ? "" : ", ") + json_string(entry.first);
  fail(ErrorKind::Value, R"(the model has no prompt named "{}": it has {})", *options.prompt_name,
       known.empty() ? "none, so give the prompt itself" : known);
}

std::vector<std::filesystem::path> EmbedderSettings::write(const std::filesystem::path& folder,
                                                           std::int64_t width) const {
  std::string modules;
  std::int64_t count = 0;
  const auto add_module = [&](std::string_view type) {
    const std::string path = count == 0 ? "" : text("{}_{}", count, type);
    modules += text(
        R"({0}{{"idx": {1}, "name": "{1}", "path": "{2}", "type": "sentence_transformers.models.{3}"}})",
        count == 0 ? "[\n  " : ",\n  ", count, path, type);
    ++count;
    std::filesystem::create_directories(folder / path);
    return folder / path;
  };
  add_module(poolings.empty() ? "CLIPModel" : "Transformer");
  if (!poolings.empty())
    write_file(add_module("Pooling") / "config.json", pooling_config(*this, width));
  std::vector<std::filesystem::path> dense(dense_folders.size());
  for (std::filesystem::path& path : dense) path = add_module("Dense");
  if (normalizes) add_module("Normalize");
  write_file(folder / "modules.json", modules + "\n]\n");

  models::JsonObject lengths{{"do_lower_case", lowers_case ? "true" : "false"}};
  if (max_seq_length < INT32_MAX) lengths["max_seq_length"] = std::to_string(max_seq_length);
  if (!poolings.empty())
    write_file(folder / "sentence_bert_config.json", models::json_text(lengths, true));
  if (model_config != "null")
    write_file(folder / "config_sentence_transformers.json", model_config);
  return dense;
}

}  // namespace wick::detail
