#include "models/text/embedder_settings.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/fail.hpp"
#include "models/hub/model_folder.hpp"
#include "models/text/configs.hpp"
#include "models/tokenizer/lengths.hpp"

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

/// Checks the modules by their class names alone, because their packages have moved between
/// versions of sentence-transformers.
void check_modules(const Json& json) {
  constexpr std::array kOrder{".Transformer", ".Pooling", ".Normalize"};
  const std::vector<Json> modules = json.items();
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const std::string type = modules[i]["type"].string();
    if (i >= kOrder.size() || !type.starts_with("sentence_transformers.") ||
        !type.ends_with(kOrder[i])) {
      modules[i]["type"].refuse(
          "which Wick does not support: it has a Transformer, then a Pooling, then Normalize");
    }
  }
  if (modules.size() < 2) json.refuse("but it must list a Transformer and a Pooling");
}

std::string read_prompt(const Json& json) {
  json["model_type"].allow_only({R"("SentenceTransformer")"});
  json["truncate_dim"].allow_only({});
  const Json name = json["default_prompt_name"];
  return name.is_null() ? "" : json["prompts"][name.string()].string();
}

void read_lengths(const ModelFolder& folder, const std::string& inner, EmbedderSettings& settings) {
  const Json json = folder.optional_json(inner + "sentence_bert_config.json");
  for (const char* key : {"model_args", "tokenizer_args", "config_args", "model_kwargs",
                          "processor_kwargs", "config_kwargs", "processing_kwargs"})
    json[key].allow_only({"{}"});
  json["tokenizer_name_or_path"].allow_only({});
  json["transformer_task"].allow_only({R"("feature-extraction")"});
  json["modality_config"]["text"]["method_output_name"].allow_only({R"("last_hidden_state")"});
  settings.lowers_case = json["do_lower_case"].boolean(false);

  const Json tokenizer = folder.optional_json(inner + "tokenizer_config.json");
  settings.max_seq_length = json["max_seq_length"].count(
      INT32_MAX, models::read_model_max_length(tokenizer).value_or(INT32_MAX));
}

/// Refuses to guess the pooling, which would give plausible vectors that are not the model's.
[[noreturn]] void refuse_without_pooling(const ModelFolder& folder, std::string_view name) {
  // Reading the config first gives a model that is no BERT the error that says what can run it.
  const Json config = folder.json("config.json");
  (void)models::read_bert_config(config);
  std::string message = text("{} has no modules.json to say how it pools its tokens", name);
  for (const Json& architecture : config["architectures"].items()) {
    if (architecture.view() != "BertModel")
      message += text(", and a {} is not made for embedding", architecture.view());
  }
  message += ". To embed with it all the same, set the option pooling (--pooling mean)";
  if (folder.is_cached()) {
    message += ". If the cached copy is incomplete, " + models::download_advice(name);
  }
  fail(ErrorKind::Value, "{}", message);
}

}  // namespace

EmbedderSettings EmbedderSettings::read(std::string_view name, const models::FileSystem* files,
                                        const models::EmbedderOptions& options) {
  const ModelFolder folder(name, files);
  EmbedderSettings settings;
  settings.prompt = read_prompt(folder.optional_json("config_sentence_transformers.json"));
  std::string inner;
  if (folder.has("modules.json")) {
    const Json json = folder.json("modules.json");
    check_modules(json);
    const std::vector<Json> modules = json.items();
    inner = folder_of(modules[0]);
    const std::string file = folder_of(modules[1]) + "config.json";
    const Json pooling = options.pooling ? folder.optional_json(file) : folder.json(file);
    if (!options.pooling) settings.poolings = read_poolings(pooling);
    if (!settings.prompt.empty()) pooling["include_prompt"].allow_only({"true"});
    settings.normalizes = modules.size() > 2;
  }
  if (options.pooling) settings.poolings = {*options.pooling};
  if (settings.poolings.empty()) refuse_without_pooling(folder, name);
  settings.long_texts = options.long_texts;
  settings.transformer = inner.empty() ? std::string(name) : folder.subfolder(inner);
  read_lengths(folder, inner, settings);
  return settings;
}

}  // namespace wick::detail
