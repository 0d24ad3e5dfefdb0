#include "models/hub/adapter_config.hpp"

#include <wick/json.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <vector>

#include "base/fail.hpp"
#include "models/hub/name_pattern.hpp"

namespace wick::models {
namespace {

namespace lora = nn::lora;

/// Far above the ranks in use, which end near 1024.
constexpr std::int64_t kLargestRank = 1 << 16;
/// Each pattern is tried on each layer. A model with 128 blocks has about a thousand layers.
constexpr std::size_t kMostPatterns = 10'000;

void check_adapter_keys(const Json& config) {
  constexpr auto kRead = std::to_array<std::string_view>(
      {"alpha_pattern", "bias", "exclude_modules", "init_lora_weights", "layers_pattern",
       "layers_to_transform", "lora_alpha", "lora_dropout", "modules_to_save", "peft_type", "r",
       "rank_pattern", "target_modules", "use_rslora"});
  // These describe the adapter, or matter only beside a key that is refused, or only to the first
  // values of A and B. PEFT itself corrects fan_in_fan_out by the kind of each layer.
  constexpr auto kInert = std::to_array<std::string_view>(
      {"auto_mapping", "base_model_name_or_path", "eva_config", "fan_in_fan_out", "inference_mode",
       "megatron_core", "peft_version", "qalora_group_size", "revision", "runtime_config",
       "task_type"});
  if (config["peft_type"].string() != "LORA") config["peft_type"].allow_only({R"("LORA")"});
  config["bias"].allow_only({R"("none")"});
  // The other methods, such as PiSSA, also change the base model's weights.
  config["init_lora_weights"].allow_only(
      {"true", "false", R"("gaussian")", R"("eva")", R"("orthogonal")"});
  // Each of LoRA's variants, such as DoRA, has a key that is off by default. So has each future
  // one.
  config.each_member([&](const std::string& key, const Json& value) {
    if (std::ranges::count(kRead, key) > 0 || std::ranges::count(kInert, key) > 0) return;
    const bool is_empty = (value.is_array() || value.is_object()) && value.size() == 0;
    if (!value.is_null() && !is_empty && value.dump() != "false")
      value.refuse("which Wick does not support");
  });
}

/// A list's items, or a single value as a list of one.
std::vector<Json> one_or_many(const Json& setting) {
  if (setting.size() > kMostPatterns)
    setting.refuse(text("but the limit is {} items", kMostPatterns));
  return setting.is_array() || setting.is_null() ? setting.items() : std::vector{setting};
}

std::vector<std::string> names_of_modules(const Json& list) {
  std::vector<std::string> names;
  for (const Json& item : one_or_many(list)) names.push_back(item.string());
  return names;
}

/// The setting target_modules or exclude_modules: a regular expression, or a list of suffixes.
class ModuleChoice {
 public:
  explicit ModuleChoice(const Json& setting) {
    if (setting.is_string()) {
      pattern_.emplace(setting.view(), setting);
    } else {
      suffixes_ = names_of_modules(setting);
    }
  }

  [[nodiscard]] bool has(const std::string& name) const {
    return pattern_ ? pattern_->matches(name) : lora::has_suffix(name, suffixes_);
  }
  [[nodiscard]] bool has_by_suffix(const std::string& name) const {
    return !pattern_ && std::ranges::count(suffixes_, name) == 0;
  }

 private:
  std::optional<NamePattern> pattern_;
  std::vector<std::string> suffixes_;
};

/// The settings layers_to_transform and layers_pattern, which keep the layers of some blocks.
class BlockChoice {
 public:
  explicit BlockChoice(const Json& config) {
    for (const Json& index : one_or_many(config["layers_to_transform"]))
      indices_.insert(std::to_string(index.integer()));
    for (const Json& list : one_or_many(config["layers_pattern"])) {
      if (!list.view().empty())
        patterns_.emplace_back(text(R"((?:^|.*?\.){}\.(\d+)\..*)", list.view()), list);
    }
    if (patterns_.empty())
      patterns_.emplace_back(R"(.*?\.[^.]*\.(\d+)\..*)", config["layers_pattern"]);
  }

  [[nodiscard]] bool has(const std::string& name) const {
    if (indices_.empty()) return true;
    for (const NamePattern& pattern : patterns_) {
      if (const auto index = pattern.last_group(name)) return indices_.contains(*index);
    }
    return false;
  }

 private:
  std::set<std::string, std::less<>> indices_;
  std::vector<NamePattern> patterns_;
};

/// A setting, and the exceptions that rank_pattern or alpha_pattern makes to it.
class PerLayerSetting {
 public:
  PerLayerSetting(Json usual, const Json& exceptions) : usual_(std::move(usual)) {
    if (exceptions.size() > kMostPatterns)
      exceptions.refuse(text("but the limit is {} members", kMostPatterns));
    exceptions.each_member_as_written([&](std::string_view key, const Json& value) {
      exceptions_.emplace_back(NamePattern(text(R"((?:.*\.)?(?:{}))", key), exceptions), value);
    });
  }

  [[nodiscard]] const Json& of(const std::string& name) const {
    for (const auto& [pattern, value] : exceptions_) {
      if (pattern.matches(name)) return value;
    }
    return usual_;
  }

 private:
  Json usual_;
  std::vector<std::pair<NamePattern, Json>> exceptions_;
};

bool means_all_linear(const Json& targets) {
  const auto lowered = [](unsigned char c) { return std::tolower(c); };
  return targets.is_string() &&
         std::ranges::equal(targets.view(), std::string_view("all-linear"), {}, lowered);
}

/// Writes items as a JSON list or object, with one on each line.
std::string json_lines(const std::vector<std::string>& items, std::string_view brackets,
                       std::string_view indent) {
  std::string lines;
  for (const std::string& item : items)
    lines += text("{}\n{}  {}", lines.empty() ? "" : ",", indent, item);
  return items.empty() ? std::string(brackets)
                       : text("{}{}\n{}{}", brackets[0], lines, indent, brackets[1]);
}

std::string json_names(std::vector<std::string> names) {
  for (std::string& name : names) name = json_string(name);
  return json_lines(names, "[]", "  ");
}

std::string json_string_or_null(const std::string& value) {
  return value.empty() ? "null" : json_string(value);
}

/// The layers' full names. PEFT takes those as suffixes, so where that would select more modules,
/// this is a regular expression instead.
std::string json_targets(const std::vector<std::string>& names,
                         std::span<const lora::Submodule> modules) {
  const auto is_selected = [&](const lora::Submodule& each) {
    return lora::has_suffix(each.name, names);
  };
  if (std::ranges::count_if(modules, is_selected) == std::ssize(names)) return json_names(names);
  std::string expression;
  for (const std::string& name : names) expression += NamePattern::escaped(name) + '|';
  expression.pop_back();
  return json_string(expression);
}

/// A rank_pattern or an alpha_pattern, with the layers whose setting is not the first layer's.
template <class T>
std::string json_exceptions(const lora::Plan& plan, T lora::Settings::* setting) {
  std::vector<std::string> members;
  for (const auto& [name, settings] : plan.targets) {
    if (settings.*setting == plan.targets.front().settings.*setting) continue;
    members.push_back(
        text("{}: {}", json_string('^' + NamePattern::escaped(name)), settings.*setting));
  }
  return json_lines(members, "{}", "  ");
}

void check_task_type(const std::string& task) {
  constexpr auto kTasks = std::to_array<std::string_view>(
      {"CAUSAL_LM", "FEATURE_EXTRACTION", "QUESTION_ANS", "SEQ_2_SEQ_LM", "SEQ_CLS", "TOKEN_CLS"});
  if (task.empty() || std::ranges::count(kTasks, task) > 0) return;
  std::string known;
  for (const std::string_view each : kTasks) known.append(known.empty() ? "" : ", ").append(each);
  fail(ErrorKind::Value, R"(task_type is "{}", but PEFT has only {})", task, known);
}

}  // namespace

lora::Plan read_adapter_config(const Json& config, std::span<const lora::Submodule> modules) {
  check_adapter_keys(config);
  const Json targets = config["target_modules"];
  if (targets.is_null()) targets.refuse("but it must name the adapted layers");
  const bool all_linear = means_all_linear(targets);
  const ModuleChoice included(targets);
  const ModuleChoice excluded(config["exclude_modules"]);
  const BlockChoice blocks(config);
  const PerLayerSetting ranks(config["r"], config["rank_pattern"]);
  const PerLayerSetting alphas(config["lora_alpha"], config["alpha_pattern"]);
  const nn::LoraOptions defaults;
  const double dropout = config["lora_dropout"].number(defaults.lora_dropout);
  if (!(dropout >= 0 && dropout <= 1)) config["lora_dropout"].refuse("but it must be from 0 to 1");
  const bool use_rslora = config["use_rslora"].boolean(defaults.use_rslora);
  const std::array<std::string, 1> head{"lm_head"};

  lora::Plan plan{.targets = {}, .modules_to_save = names_of_modules(config["modules_to_save"])};
  for (const auto& [name, is_linear, transposed] : modules) {
    const bool chosen =
        all_linear ? is_linear && !lora::has_suffix(name, head)
                   : included.has(name) && (!included.has_by_suffix(name) || blocks.has(name));
    if (!chosen || excluded.has(name) || lora::is_inside(name + '.', plan.modules_to_save))
      continue;
    if (!is_linear)
      targets.refuse(text(R"(which selects "{}", but Wick adapts only linear layers)", name));
    plan.targets.push_back({name,
                            {ranks.of(name).count(kLargestRank, defaults.r),
                             alphas.of(name).number(defaults.lora_alpha), dropout, use_rslora}});
  }
  if (plan.targets.empty())
    targets.refuse("which selects no layer: is the adapter for another model?");
  return plan;
}

std::string adapter_config_text(const lora::Plan& plan, std::span<const lora::Submodule> modules,
                                const SaveAdapterOptions& options) {
  check_task_type(options.task_type);
  std::vector<std::string> names;
  for (const lora::Target& target : plan.targets) names.push_back(target.name);
  const bool transposed = std::ranges::any_of(modules, [&](const lora::Submodule& each) {
    return each.fan_in_fan_out && std::ranges::count(names, each.name) > 0;
  });
  const lora::Settings& usual = plan.targets.front().settings;
  std::vector<std::string> members;
  const auto add = [&](std::string_view key, const auto& value) {
    members.push_back(text(R"("{}": {})", key, value));
  };
  add("alpha_pattern", json_exceptions(plan, &lora::Settings::alpha));
  add("base_model_name_or_path", json_string_or_null(options.base_model_name_or_path));
  add("bias", json_string("none"));
  add("fan_in_fan_out", transposed);
  add("inference_mode", true);
  add("lora_alpha", usual.alpha);
  add("lora_dropout", usual.dropout);
  add("modules_to_save", plan.modules_to_save.empty() ? "null" : json_names(plan.modules_to_save));
  add("peft_type", json_string("LORA"));
  add("r", usual.r);
  add("rank_pattern", json_exceptions(plan, &lora::Settings::r));
  add("target_modules", json_targets(names, modules));
  add("task_type", json_string_or_null(options.task_type));
  add("use_rslora", usual.use_rslora);
  return json_lines(members, "{}", "") + '\n';
}

}  // namespace wick::models
