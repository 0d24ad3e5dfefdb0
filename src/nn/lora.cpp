// Adds LoRA adapters to a module's linear layers, lists them, and merges them. Names are matched as
// PEFT matches them.
#include <wick/nn/lora.hpp>

#include <wick/nn/init.hpp>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <unordered_set>

#include "base/for_models.hpp"
#include "nn/lora_adapter.hpp"
#include "nn/members_access.hpp"
#include "nn/parametrization.hpp"
#include "nn/running.hpp"
#include "ops/op.hpp"

namespace wick::nn {
namespace lora {
namespace {

using detail::LoraAdapter;
using detail::MembersAccess;
using Member = MembersAccess::Member;

struct NamedModule {
  std::string name;
  /// Null for any other kind of module.
  Linear* linear;
};

std::vector<NamedModule> named_modules(const Module& root) {
  std::vector<NamedModule> modules;
  std::unordered_set<const Module*> seen;
  for (const Member& member : MembersAccess::tree(root)) {
    if (member.module == nullptr || !seen.insert(member.module).second) continue;
    modules.push_back(
        {member.name.substr(0, member.name.size() - 1), dynamic_cast<Linear*>(member.module)});
  }
  return modules;
}

std::vector<NamedModule> adapted_layers(const Module& root) {
  std::vector<NamedModule> layers = named_modules(root);
  std::erase_if(layers, [](const NamedModule& each) {
    return each.linear == nullptr || !LoraAdapter::of(*each.linear);
  });
  return layers;
}

std::string tensor_name(const std::string& layer, std::string_view tensor) {
  return layer.empty() ? std::string(tensor) : text("{}.{}", layer, tensor);
}

/// The name of the outermost module around a tensor that has one of the suffixes, or else nothing.
std::string_view enclosing_module(std::string_view tensor, std::span<const std::string> suffixes) {
  for (auto dot = tensor.find('.'); dot != std::string_view::npos;
       dot = tensor.find('.', dot + 1)) {
    if (has_suffix(tensor.substr(0, dot), suffixes)) return tensor.substr(0, dot);
  }
  return {};
}

/// Prepares a plan's adapters, and then installs them in one step.
class Installation {
 public:
  struct NewAdapter {
    std::string name;
    Linear* layer;
    std::shared_ptr<LoraAdapter> adapter;
  };

  Installation(Module& module, Plan plan)
      : module_(module),
        plan_(std::make_shared<const Plan>(std::move(plan))),
        tensors_(MembersAccess::tree(module)) {
    if (has_lora(module))
      fail(ErrorKind::Value, "the module has LoRA adapters already: merge them first");
    std::erase_if(tensors_, [](const Member& member) { return member.module != nullptr; });
    std::map<std::string, Linear*> layers;
    for (const auto& [name, linear] : named_modules(module)) {
      if (linear == nullptr) continue;
      layers.emplace(name, linear);
      if (linear->is_quantized() && is_saved(tensor_name(name, "weight"))) {
        fail(ErrorKind::DType, R"("{}" is quantized, so it cannot be one of modules_to_save)",
             name);
      }
    }
    for (const auto& [name, settings] : plan_->targets) {
      Linear* layer = layers.at(name);
      adapters_.push_back({name, layer, std::make_shared<LoraAdapter>(*layer, settings)});
      adapters_.back().adapter->plan = plan_;
    }
  }

  [[nodiscard]] const std::vector<NewAdapter>& adapters() const { return adapters_; }

  /// Loads `values` into the module's own tensors, gives the layers their adapters, and freezes all
  /// but those and the modules to save. Without `trainable`, it freezes these too.
  void install(const StateDict& values, bool trainable) {
    const NoGrad no_grad;
    const Uninterrupted whole;
    const MembersAccess::Exclusive exclusive(module_);
    try {
      untie_saved_modules();
      module_.load_state_dict(values, {.strict = false});
    } catch (...) {
      for (const Member& member : tensors_) *member.slot = member.tensor;
      throw;
    }
    for (const Member& member : tensors_) {
      if (member.is_buffer) continue;
      member.slot->requires_grad_(trainable && is_saved(member.name));
      // An optimizer would keep applying a gradient from before the freeze.
      member.slot->set_grad({});
    }
    for (const auto& [name, layer, adapter] : adapters_) {
      adapter->a.requires_grad_(trainable);
      adapter->b.requires_grad_(trainable);
      LoraAdapter::set(*layer, adapter);
    }
  }

 private:
  [[nodiscard]] bool is_saved(std::string_view tensor) const {
    return is_inside(tensor, plan_->modules_to_save);
  }

  /// PEFT trains a copy of each module to save. So a head that is tied to an embedding gets a
  /// weight of its own, and the embedding stays as it is in the base model's files.
  void untie_saved_modules() const {
    const auto owner_of = [&](const Member& member) {
      return enclosing_module(member.name, plan_->modules_to_save);
    };
    std::map<std::pair<std::string_view, const TensorImpl*>, Tensor> copies;
    for (const Member& member : tensors_) {
      const std::string_view owner = owner_of(member);
      const auto shares = [&](const Member& other) {
        return other.slot != member.slot && other.tensor.is_same(member.tensor) &&
               owner_of(other) != owner;
      };
      if (owner.empty() || std::ranges::none_of(tensors_, shares)) continue;
      Tensor& copy = copies[{owner, &impl(member.tensor)}];
      if (!copy.defined()) copy = clone(member.tensor);
      *member.slot = copy;
    }
  }

  Module& module_;
  std::shared_ptr<const Plan> plan_;
  /// The module's tensors before the installation.
  std::vector<Member> tensors_;
  std::vector<NewAdapter> adapters_;
};

/// The last parts of the linear layers' names, for an error to suggest.
std::string layer_kinds(const std::vector<Submodule>& modules) {
  std::string list;
  std::unordered_set<std::string> seen;
  for (const Submodule& each : modules) {
    const std::string kind = each.name.substr(each.name.rfind('.') + 1);
    if (each.is_linear && seen.insert(kind).second)
      list += text(R"({}"{}")", list.empty() ? "" : ", ", kind);
  }
  return list.empty() ? "it has none" : "its linear layers are " + list;
}

Plan plan_for(const Module& module, const LoraOptions& options) {
  Plan plan{.targets = {}, .modules_to_save = options.modules_to_save};
  const StateDict state = module.state_dict();
  const auto has_any_of = [&](std::span<const std::string> names) {
    return std::ranges::any_of(state,
                               [&](const auto& entry) { return is_inside(entry.first, names); });
  };
  // A task's head may be new, and an adapter without it would load as another model.
  for (const std::string name :
       {"classifier", "pre_classifier", "classification_head", "score", "qa_outputs"}) {
    if (options.modules_to_save.empty() && std::ranges::count(options.target_modules, name) == 0 &&
        has_any_of({&name, 1}))
      plan.modules_to_save.push_back(name);
  }
  if (!plan.modules_to_save.empty() && !has_any_of(plan.modules_to_save)) {
    fail(ErrorKind::Value,
         R"(modules_to_save has "{}", but no module with parameters has that name)",
         plan.modules_to_save.front());
  }
  const std::array<std::string, 1> head{"lm_head"};
  const std::vector<Submodule> modules = submodules(module);
  for (const Submodule& each : modules) {
    const std::string weight = tensor_name(each.name, "weight");
    const bool chosen = options.target_modules.empty()
                            ? each.is_linear && !is_inside(weight, head)
                            : has_suffix(each.name, options.target_modules);
    if (!chosen || is_inside(weight, plan.modules_to_save)) continue;
    if (!each.is_linear)
      fail(ErrorKind::Value, R"(target_modules selects "{}", which is not a linear layer)",
           each.name);
    plan.targets.push_back(
        {each.name, {options.r, options.lora_alpha, options.lora_dropout, options.use_rslora}});
  }
  if (plan.targets.empty())
    fail(ErrorKind::Value, "target_modules selects no linear layer of the module: {}",
         layer_kinds(modules));
  return plan;
}

/// Copies one of an adapter's matrices from a file's tensors.
void fill_matrix(const Tensor& matrix, const std::string& name, const StateDict& tensors) {
  if (!tensors.contains(name))
    fail(ErrorKind::Format, R"({} lacks "{}", which its config calls for)", tensors.source, name);
  const Tensor given = tensors.at(name);
  if (given.shape() != matrix.shape()) {
    fail(ErrorKind::Shape, R"("{}" is {} in {}, but the model and the adapter's rank call for {})",
         name, given.shape(), tensors.source, matrix.shape());
  }
  if (!is_floating_point(given.dtype()))
    fail(ErrorKind::DType, R"("{}" is {} in {}, but it must be floating)", name, given.dtype(),
         tensors.source);
  copy_(matrix, given);
}

void check_mergeable(const std::vector<NamedModule>& layers) {
  for (const auto& [name, layer] : layers) {
    check_not_parametrized(*layer, name);
    if (!layer->is_quantized()) continue;
    fail(
        ErrorKind::DType,
        R"("{}" is quantized, which would round its adapter's update away: load the adapter into the )"
        "float model, merge it, and then quantize. To save the adapter by itself, use save_adapter",
        name);
  }
}

}  // namespace

WICK_FOR_MODELS std::vector<Submodule> submodules(const Module& module) {
  std::vector<Submodule> listed;
  for (const auto& [name, linear] : named_modules(module))
    listed.push_back({name, linear != nullptr, linear != nullptr && linear->fan_in_fan_out});
  return listed;
}

WICK_FOR_MODELS bool has_suffix(std::string_view name, std::span<const std::string> suffixes) {
  return std::ranges::any_of(suffixes, [&](const std::string& suffix) {
    return name == suffix ||
           (name.ends_with(suffix) && name[name.size() - suffix.size() - 1] == '.');
  });
}

WICK_FOR_MODELS bool is_inside(std::string_view tensor, std::span<const std::string> suffixes) {
  return !enclosing_module(tensor, suffixes).empty();
}

WICK_FOR_MODELS void restore(Module& module, Plan plan, const StateDict& tensors) {
  const Op op("load_adapter");
  const NoGrad no_grad;
  const StateDict own = module.state_dict();
  std::unordered_set<std::string> matrices;
  for (const Target& target : plan.targets) {
    for (const std::string_view matrix : {LoraAdapter::kNameOfA, LoraAdapter::kNameOfB})
      matrices.insert(tensor_name(target.name, matrix));
  }
  for (const auto& [name, tensor] : tensors) {
    if (matrices.contains(name)) continue;
    if (!own.contains(name)) {
      fail(ErrorKind::Value,
           R"(the model has no place for "{}" of {}: is the adapter for another model?)", name,
           tensors.source);
    }
    if (!is_inside(name, plan.modules_to_save)) plan.base_tensors.push_back(name);
  }
  for (const auto& [name, tensor] : own) {
    if (is_inside(name, plan.modules_to_save) && !tensors.contains(name))
      fail(ErrorKind::Format, R"({} lacks "{}", which is in modules_to_save)", tensors.source,
           name);
  }
  Installation installation(module, std::move(plan));
  for (const auto& [name, layer, adapter] : installation.adapters()) {
    fill_matrix(adapter->a, tensor_name(name, LoraAdapter::kNameOfA), tensors);
    fill_matrix(adapter->b, tensor_name(name, LoraAdapter::kNameOfB), tensors);
  }
  installation.install(tensors, /*trainable=*/module.count_parameters().trainable > 0);
}

WICK_FOR_MODELS Snapshot snapshot(const Module& module) {
  const Op op("save_adapter");
  const std::vector<NamedModule> layers = adapted_layers(module);
  if (layers.empty()) fail(ErrorKind::Value, "the module has no LoRA adapters");
  const StateDict state = module.state_dict();
  const Plan& plan = *LoraAdapter::of(*layers.front().linear)->plan;
  Snapshot result{{.targets = {}, .modules_to_save = plan.modules_to_save}, {}};
  for (const auto& [name, layer] : layers) {
    const LoraAdapter& adapter = *LoraAdapter::of(*layer);
    if (adapter.plan.get() != &plan) {
      fail(ErrorKind::Value,
           R"("{}" and "{}" got their adapters separately: save each part on its own)",
           layers.front().name, name);
    }
    result.plan.targets.push_back({name, adapter.settings});
    for (const std::string_view matrix : {LoraAdapter::kNameOfA, LoraAdapter::kNameOfB})
      result.tensors.set(tensor_name(name, matrix), state.at(tensor_name(name, matrix)));
  }
  for (const auto& [name, tensor] : state) {
    if (!is_inside(name, plan.modules_to_save) && !has_suffix(name, plan.base_tensors)) continue;
    if (tensor.dtype() == DType::Int8 || tensor.dtype() == DType::UInt8) {
      fail(ErrorKind::DType,
           R"("{}" belongs in the adapter's file, but is quantized: save before quantizing)", name);
    }
    result.tensors.set(name, tensor);
  }
  return result;
}

}  // namespace lora

void add_lora(Module& module, const LoraOptions& options) {
  const Op op("add_lora");
  lora::Installation installation(module, lora::plan_for(module, options));
  for (const auto& [name, layer, adapter] : installation.adapters()) {
    // As in PEFT, A starts as a linear layer's weight does, and B as zeros.
    const double bound = 1 / std::sqrt(std::max<int64_t>(adapter->a.size(1), 1));
    init::uniform_(adapter->a, {-bound, bound, options.generator});
    init::zeros_(adapter->b);
    adapter->generator = options.generator;
  }
  installation.install({}, /*trainable=*/true);
}

void merge_lora(Module& module) {
  const Op op("merge_lora");
  const std::vector<lora::NamedModule> layers = lora::adapted_layers(module);
  lora::check_mergeable(layers);
  const Uninterrupted whole;
  const detail::MembersAccess::Exclusive exclusive(module);
  // Weights are replaced one at a time, so that the model is never in memory twice. Only float16
  // has a range that a sum may leave, so those layers are tried before any is replaced.
  for (const auto& [name, layer] : layers) {
    if (layer->weight.dtype() == DType::Float16)
      (void)detail::LoraAdapter::of(*layer)->merged_weight(*layer);
  }
  for (const auto& [name, layer] : layers) {
    const Tensor merged = detail::LoraAdapter::of(*layer)->merged_weight(*layer);
    layer->weight = merged.requires_grad_(layer->weight.requires_grad());
    detail::LoraAdapter::set(*layer, nullptr);
  }
}

bool has_lora(const Module& module) { return !lora::adapted_layers(module).empty(); }

StateDict merged_state_dict(const Module& module) {
  const Op op("merged_state_dict");
  lora::check_mergeable(lora::adapted_layers(module));
  StateDict state;
  std::deque<Running> reading;
  // `tree` lists each module just before its own tensors.
  const Linear* layer = nullptr;
  for (const auto& member : detail::MembersAccess::tree(module)) {
    if (member.module != nullptr) {
      // A saved model must have the weights' plain names, or nothing could load it.
      check_not_parametrized(*member.module, member.name);
      reading.emplace_back(*member.module);
      layer = dynamic_cast<const Linear*>(member.module);
      continue;
    }
    const detail::LoraAdapter* adapter =
        layer != nullptr ? detail::LoraAdapter::of(*layer).get() : nullptr;
    if (adapter != nullptr && member.slot == &layer->weight) {
      state.set(member.name, adapter->merged_weight(*layer));
    } else if (adapter == nullptr || (member.slot != &adapter->a && member.slot != &adapter->b)) {
      state.set(member.name, detach(member.tensor));
    }
  }
  return state;
}

}  // namespace wick::nn
