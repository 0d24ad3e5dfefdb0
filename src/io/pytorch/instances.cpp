#include "io/pytorch/instances.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <set>

#include "io/pytorch/tensors.hpp"
#include "io/pytorch/values.hpp"

namespace wick::files {
namespace {

using Kind = Pickled::Kind;

/// A dict's entries, or a set's items, under their texts.
Members members_of(const Pickled& object, Budget& budget) {
  Members members;
  const std::optional<Container> container = as_container(object);
  if (!container) return members;
  const std::vector<Pickled*>& items = container->items;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::string& key = items[container->is_dict ? i++ : i]->text;
    budget.spend(sizeof(Member) + key.size());
    members.push_back({replace_invalid_utf8(key), items[i]});
  }
  return members;
}

std::set<std::string> names_of(const Pickled& object, Budget& budget) {
  std::set<std::string> names;
  for (Member& member : members_of(object, budget)) names.insert(std::move(member.name));
  return names;
}

/// Null if there is none.
const Pickled* member_named(const Members& members, std::string_view name) {
  const auto found = std::ranges::find(members, name, &Member::name);
  return found != members.end() ? found->value : nullptr;
}

bool is_unset(const Member& member) { return member.value->kind == Kind::None; }

std::optional<PickledModule> python_module(Members attributes, Budget& budget) {
  const Pickled* parameters = member_named(attributes, "_parameters");
  const Pickled* buffers = member_named(attributes, "_buffers");
  const Pickled* children = member_named(attributes, "_modules");
  if (parameters == nullptr || buffers == nullptr || children == nullptr) return std::nullopt;
  const Pickled* listed = member_named(attributes, "_non_persistent_buffers_set");
  const auto transient = listed != nullptr ? names_of(*listed, budget) : std::set<std::string>();

  PickledModule module{members_of(*parameters, budget), members_of(*children, budget),
                       std::move(attributes)};
  for (Member& buffer : members_of(*buffers, budget))
    (transient.contains(buffer.name) ? module.others : module.weights).push_back(std::move(buffer));
  std::erase_if(module.weights, is_unset);
  std::erase_if(module.children, is_unset);
  return module;
}

PickledModule script_module(Members attributes, const ScriptModuleClass& declared,
                            const ScriptClasses& classes) {
  PickledModule module;
  Members buffers;
  for (Member& member : attributes) {
    Members* part = &module.others;
    if (declared.parameters.contains(member.name)) {
      part = &module.weights;
    } else if (declared.buffers ? declared.buffers->contains(member.name)
                                : is_torch_tensor(*member.value)) {
      part = &buffers;
    } else if (classes.find(member.value->callee()) != nullptr) {
      part = &module.children;
    }
    // Go's gotch and Rust's tch write a bar for each dot of a name.
    std::ranges::replace(member.name, '|', '.');
    if (!is_unset(member)) part->push_back(std::move(member));
  }
  module.weights.insert(module.weights.end(), buffers.begin(), buffers.end());
  return module;
}

}  // namespace

Members attributes_of(const Pickled& object, Budget& budget) {
  if (object.kind != Kind::Call) return {};
  const Pickled& state = object[Pickled::kState];
  // With `__slots__`, the state is a pair of dicts, of which the first may be None.
  const bool has_slots = state.kind == Kind::List && state.items.size() == 2;
  Members attributes;
  for (const Pickled* dict : {has_slots ? &state[0] : &state, has_slots ? &state[1] : nullptr}) {
    if (dict == nullptr || (dict->kind != Kind::Dict && dict->kind != Kind::Call)) continue;
    const Members more = members_of(*dict, budget);
    attributes.insert(attributes.end(), more.begin(), more.end());
  }
  if (attributes.empty()) return attributes;
  std::set<std::string> mirrored = names_of(object[Pickled::kContents], budget);
  // A state dict has its layers' versions there.
  mirrored.insert("_metadata");
  std::erase_if(attributes, [&](const Member& member) { return mirrored.contains(member.name); });
  return attributes;
}

bool is_optimizer(const Members& attributes) {
  return member_named(attributes, "param_groups") != nullptr &&
         member_named(attributes, "state") != nullptr;
}

std::optional<PickledModule> as_module(const Pickled& object, const ScriptClasses& classes,
                                       Budget& budget) {
  const std::string_view callee = object.callee();
  const Pickled& first = object[Pickled::kArguments][0];
  if (const ScriptModuleClass* declared = classes.find(callee)) {
    // Any other state is one that only the module's own `__setstate__` can interpret.
    if (object[Pickled::kState].kind != Kind::Dict) return std::nullopt;
    return script_module(attributes_of(object, budget), *declared, classes);
  }
  if (callee.starts_with("torch.fx.graph_module.reduce_"))
    return python_module(members_of(first, budget), budget);
  if (auto module = python_module(attributes_of(object, budget), budget)) return module;
  // This is what `torch.compile` returns.
  if (callee == "torch._dynamo.eval_frame.OptimizedModule")
    return PickledModule{{}, {{"_orig_mod", &first}}, {}};
  return std::nullopt;
}

}  // namespace wick::files
