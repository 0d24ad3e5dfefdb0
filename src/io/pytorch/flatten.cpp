#include "io/pytorch/flatten.hpp"

#include <wick/json.hpp>

#include <algorithm>
#include <deque>
#include <unordered_set>
#include <utility>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "io/formats.hpp"
#include "io/npy_header.hpp"
#include "io/pytorch/instances.hpp"
#include "io/pytorch/values.hpp"

namespace wick::files {
namespace {

constexpr std::size_t kEntryCost = 128;
constexpr std::string_view kOutsideStateDict = "a tensor that is not in its module's state dict";
constexpr std::string_view kBackReference = "a reference to something that contains it";

/// Absent for the outermost object.
using Name = std::optional<std::string>;

/// Among a module's attributes no tensor is taken, so that the names are those of its state dict.
enum class Taking : std::uint8_t { Everything, PlainValues };

bool can_hold_tensors(const Pickled& object) {
  return !object.items.empty() && !is_numpy_array(object);
}

/// A file whose one module has no state dict is a common way to hand tensors to libtorch.
void adopt_tensors_if_bare(PickledModule& module) {
  if (!module.weights.empty() || !module.children.empty()) return;
  for (Member& member : std::exchange(module.others, {}))
    (is_torch_tensor(*member.value) ? module.weights : module.others).push_back(std::move(member));
}

class Flattener {
 public:
  Flattener(const std::string& source, const Pickle& pickle, Storages storages,
            const ScriptClasses& classes)
      : catalog_{source, "pytorch"},
        tensors_(source, std::move(storages)),
        classes_(classes),
        budget_(source, pickle) {}

  void visit(const Pickled& object, const Name& name, Taking taking) {
    const bool takes_tensors = taking == Taking::Everything;
    if (!takes_tensors && (is_torch_tensor(object) || is_numpy_array(object))) {
      skip(name, kOutsideStateDict);
      return;
    }
    if (takes_tensors && take_tensor(object, name)) return;
    if (is_open(object)) {
      skip(name, kBackReference);
    } else if (std::optional<PlainValue> value = plain(object);
               value && (name || object.kind != Pickled::Kind::Global)) {
      // A class name is valid metadata, but a file that holds nothing else was meant to be a model.
      note(name, value->text);
    } else if (auto module = as_module(object, classes_, budget_); module && takes_tensors) {
      const Inside inside(*this, object);
      if (!name) adopt_tensors_if_bare(*module);
      visit_module(*module, name);
      for (const auto& [key, setting] : module->others) {
        if (!key.starts_with('_')) visit(*setting, joined(name, key), Taking::PlainValues);
      }
    } else if (const std::optional<Container> container = as_container(object)) {
      visit_container(object, *container, name, taking);
    } else {
      const Inside inside(*this, object);
      const bool found = takes_tensors && search(name, parts_of(object));
      const std::string_view type = constructor_name(object);
      skip(name,
           text("a pickled {}{}{}", type, found ? ", of which only the tensors are loaded" : "",
                type.starts_with("sklearn.") ? kScikitLearnHint : ""));
    }
  }

  Catalog finish() { return std::move(catalog_); }

 private:
  /// Marks an object as being walked, which bounds the recursion and reveals cycles.
  class Inside : detail::Pinned {
   public:
    Inside(Flattener& walk, const Pickled& object) : open_(walk.open_) {
      if (std::ssize(open_) >= kMaxNesting)
        reject_checkpoint(walk.catalog_.source, text("it nests over {} deep", kMaxNesting));
      open_.push_back(&object);
    }
    ~Inside() { open_.pop_back(); }

   private:
    std::vector<const Pickled*>& open_;
  };

  [[nodiscard]] bool is_open(const Pickled& object) const {
    return std::ranges::find(open_, &object) != open_.end();
  }

  std::string joined(const Name& name, const std::string& key) {
    check_cancellation();
    budget_.spend(kEntryCost + (name ? name->size() : 0) + key.size());
    return name ? *name + '.' + key : key;
  }

  /// Returns whether the object is a tensor or an array, even one that cannot be loaded.
  bool take_tensor(const Pickled& object, const Name& name) {
    std::optional<StoredTensor> tensor =
        tensors_.find(object, name.value_or(std::string(kUnnamed)));
    if (!tensor) {
      const std::optional<std::string_view> kind = unsupported_tensor_kind(object);
      if (kind) skip_weights(name, *kind);
      return kind.has_value();
    }
    budget_.spend(sizeof(StoredTensor) + 2 * sizeof(int64_t) * tensor->shape.size());
    if (tensor->affine) budget_.spend(sizeof(AffineTensor) + 3 * tensor->name.size());
    if (tensor->type.dtype) {
      catalog_.tensors.push_back(std::move(*tensor));
    } else if (is_numpy_array(object)) {
      skip(name, describe_array(*tensor));
    } else {
      skip_weights(name, text("tensor that is {} {}, a dtype that Wick lacks. In Python, cast it",
                              tensor->type.name, tensor->shape));
    }
    return true;
  }

  /// A key that is not a plain value, such as an enum or a tensor, gives "#" and its position.
  Members items_of(const Container& container) {
    Members members;
    const std::vector<Pickled*>& items = container.items;
    for (std::size_t i = 0; i < items.size(); ++i) {
      std::string key = std::to_string(members.size());
      if (container.is_dict)
        key = plain(*items[i++]).value_or(PlainValue{text("#{}", key), true}).text;
      members.push_back({std::move(key), items[i]});
    }
    budget_.spend(sizeof(Member) * members.size());
    return members;
  }

  void visit_container(const Pickled& object, const Container& container, const Name& name,
                       Taking taking) {
    const Inside inside(*this, object);
    if (container.items.empty() && name) note(name, "{}");
    for (const auto& [key, item] : items_of(container)) visit(*item, joined(name, key), taking);
    // A subclass of dict or list may have attributes beside its items.
    if (object.kind != Pickled::Kind::Call || object[Pickled::kContents].items.empty()) return;
    for (const auto& [key, value] : attributes_of(object, budget_))
      visit(*value, joined(name, key), taking);
  }

  /// Gives the names of `state_dict()`, in its order. A shared submodule comes under each name.
  void visit_module(const PickledModule& module, const Name& name) {
    for (const auto& [key, weight] : module.weights) {
      const Name path = joined(name, key);
      if (!take_tensor(*weight, path)) skip_code(*weight, path);
    }
    for (const auto& [key, other] : module.others) {
      if (is_packed_weights(*other)) take_tensor(*other, joined(name, key));
      if (is_torch_tensor(*other)) skip(joined(name, key), kOutsideStateDict);
    }
    for (const auto& [key, child] : module.children) {
      const Name path = joined(name, key);
      if (is_open(*child)) {
        skip(path, kBackReference);
      } else if (const std::optional<PickledModule> inner = as_module(*child, classes_, budget_)) {
        const Inside inside(*this, *child);
        visit_module(*inner, path);
      } else {
        skip_code(*child, path);
      }
    }
  }

  /// What a search looks into. An optimizer's tensors are mostly the model's own, so it has none.
  Members parts_of(const Pickled& object) {
    const std::optional<Container> container = as_container(object);
    if (container) return items_of(*container);
    Members attributes = attributes_of(object, budget_);
    if (is_optimizer(attributes)) return {};
    // A named tuple has its fields as the constructor's arguments.
    if (!attributes.empty() || object.kind != Pickled::Kind::Call) return attributes;
    return items_of({false, object[Pickled::kArguments].items});
  }

  /// Takes the tensors and modules inside an instance of an unknown class, and returns whether it
  /// found any. Such objects often refer to each other, so the search is breadth-first, which gives
  /// the shortest names, and it enters each object once in the whole file.
  bool search(const Name& name, const Members& parts) {
    struct Place {
      const Pickled* object;
      std::string name;
      int depth;
    };
    std::deque<Place> queue;
    const auto enqueue = [&](const Name& parent, const Members& members, int depth) {
      for (const auto& [key, value] : members) {
        if (can_hold_tensors(*value)) queue.push_back({value, joined(parent, key), depth});
      }
    };
    const std::size_t before = catalog_.tensors.size();
    for (enqueue(name, parts, 1); !queue.empty(); queue.pop_front()) {
      const Place& place = queue.front();
      const Pickled& object = *place.object;
      if (take_tensor(object, place.name) || is_open(object) || !searched_.insert(&object).second)
        continue;
      if (const std::optional<PickledModule> module = as_module(object, classes_, budget_)) {
        const Inside inside(*this, object);
        visit_module(*module, place.name);
      } else if (place.depth < kMaxNesting) {
        enqueue(place.name, parts_of(object), place.depth + 1);
      }
    }
    return catalog_.tensors.size() > before;
  }

  /// A plain value, or a list of them at any depth as JSON.
  std::optional<PlainValue> plain(const Pickled& object) {
    budget_.spend(16);
    if (std::optional<PlainValue> value = as_plain_value(object)) {
      budget_.spend(value->text.size());
      return value;
    }
    const std::optional<Container> list = as_container(object);
    if (list) budget_.spend(list->items.size());
    if (!list || list->is_dict || is_open(object)) return std::nullopt;
    const Inside inside(*this, object);
    std::string json = "[";
    for (const Pickled* item : list->items) {
      const std::optional<PlainValue> value = plain(*item);
      if (!value) return std::nullopt;
      if (json.size() > 1) json += ", ";
      json += value->is_string ? json_string(value->text) : value->text;
    }
    return PlainValue{json + ']', false};
  }

  void note(const Name& name, const std::string& value) {
    const auto [place, fresh] = catalog_.metadata.try_emplace(name.value_or("value"), value);
    if (!fresh && place->second != value) skip(name, "a second value of this name");
  }

  void skip(const Name& name, std::string_view what) {
    budget_.spend(what.size());
    catalog_.skipped.try_emplace(name.value_or("value"), what);
  }

  void skip_weights(const Name& name, std::string_view what) {
    skip(name, text("{}{}", kUnreadable, what));
  }

  /// For a part of a module that Wick does not recognise.
  void skip_code(const Pickled& object, const Name& name) {
    skip_weights(name, text("pickled {}, which only its own code can restore. In Python, save the "
                            "model's state_dict()",
                            constructor_name(object)));
  }

  Catalog catalog_;
  PickledTensors tensors_;
  const ScriptClasses& classes_;
  Budget budget_;
  std::vector<const Pickled*> open_;
  std::unordered_set<const Pickled*> searched_;
};

}  // namespace

Catalog flatten(const std::string& source, const Pickle& pickle, Storages storages,
                const ScriptClasses& classes, const std::optional<std::string>& root) {
  Flattener flattener(source, pickle, std::move(storages), classes);
  flattener.visit(pickle.root(), root, Taking::Everything);
  return flattener.finish();
}

}  // namespace wick::files
