#include "io/pytorch/flatten.hpp"

#include <wick/json.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "io/pytorch/values.hpp"

namespace wick::files {
namespace {

/// A small pickle can expand exponentially through shared references, as in the "billion laughs"
/// attack. So the walk charges its output, roughly in bytes, to a budget that scales with the
/// pickle's size.
constexpr int64_t kMinBudget = 16 << 20;
constexpr int64_t kBudgetPerByte = 128;
constexpr int64_t kMaxBudget = int64_t{2} << 30;
constexpr int64_t kEntryCost = 128;

/// Absent for the outermost object.
using Name = std::optional<std::string>;

class Flattener {
 public:
  Flattener(const std::string& source, const Pickle& pickle, Storages storages)
      : catalog_{source, "pytorch"},
        tensors_(source, std::move(storages)),
        budget_(std::min(kMinBudget + kBudgetPerByte * pickle.bytes(), kMaxBudget)) {}

  void visit(const Pickled& object, const Name& name, int depth) {
    check_cancellation();
    spend(kEntryCost + (name ? name->size() : 0));
    if (auto tensor = tensors_.find(object, name.value_or(std::string(kUnnamed)))) {
      spend(sizeof(StoredTensor) + 2 * sizeof(int64_t) * tensor->shape.size());
      catalog_.tensors.push_back(std::move(*tensor));
    } else if (std::optional<PlainValue> value = plain(object, depth);
               value && (name || object.kind != Pickled::Kind::Global)) {
      // A class name is valid metadata, but a file that holds nothing else was meant to be a model.
      note(name, std::move(value->text));
    } else if (const std::optional<Container> container = open(object, depth)) {
      visit_items(*container, name, depth);
    } else if (const auto kind = unsupported_tensor_kind(object)) {
      refuse(name, text("is {}", *kind));
    } else {
      refuse_code(object, name);
    }
  }

  Catalog finish() { return std::move(catalog_); }

 private:
  void visit_items(const Container& container, const Name& name, int depth) {
    const std::vector<Pickled*>& items = container.items;
    if (items.empty() && name) note(name, "{}");
    for (std::size_t i = 0; i < items.size(); ++i) {
      const std::optional<PlainValue> key =
          container.is_dict ? plain(*items[i++], depth + 1) : PlainValue{std::to_string(i), false};
      if (!key) {
        refuse(name, "has keys that are neither text nor numbers");
        return;
      }
      visit(*items[i], name ? *name + '.' + key->text : key->text, depth + 1);
    }
  }

  std::optional<Container> open(const Pickled& object, int depth) {
    std::optional<Container> container = as_container(object);
    if (!container) return std::nullopt;
    if (depth >= kMaxNesting) {
      reject_checkpoint(catalog_.source,
                        text("it nests over {} deep, or contains itself", kMaxNesting));
    }
    spend(container->items.size());
    return container;
  }

  /// A plain value, or a list of them at any depth as JSON.
  std::optional<PlainValue> plain(const Pickled& object, int depth) {
    if (std::optional<PlainValue> value = as_plain_value(object)) {
      spend(value->text.size() + 16);
      return value;
    }
    const std::optional<Container> list = open(object, depth);
    if (!list || list->is_dict) return std::nullopt;
    std::string json = "[";
    for (const Pickled* item : list->items) {
      const std::optional<PlainValue> value = plain(*item, depth + 1);
      if (!value) return std::nullopt;
      if (json.size() > 1) json += ", ";
      json += value->is_string ? json_string(value->text) : value->text;
    }
    spend(16);
    return PlainValue{json + ']', false};
  }

  void note(const Name& name, std::string value) {
    const auto [place, fresh] = catalog_.metadata.try_emplace(name.value_or("value"), value);
    if (!fresh && place->second != value) refuse(name, "names two different values");
  }

  void refuse_code(const Pickled& object, const Name& name) {
    refuse(name, text("is a pickled {}, and Wick runs no code from a file. In Python, export the "
                      R"(weights alone: torch.save(model.state_dict(), "weights.pt"))",
                      constructor_name(object)));
  }

  void refuse(const Name& name, const std::string& reason) {
    const std::string subject =
        name ? text(R"("{}" in {})", *name, catalog_.source) : catalog_.source;
    spend(subject.size() + reason.size());
    catalog_.unsupported.push_back({name.value_or(""), subject + ' ' + reason});
  }

  void spend(std::size_t cost) {
    budget_ -= static_cast<int64_t>(cost);
    if (budget_ >= 0) return;
    reject_checkpoint(catalog_.source,
                      "its objects repeat so often that their names and values are past the limit");
  }

  Catalog catalog_;
  PickledTensors tensors_;
  int64_t budget_;
};

}  // namespace

Catalog flatten(const std::string& source, const Pickle& pickle, Storages storages) {
  Flattener flattener(source, pickle, std::move(storages));
  flattener.visit(pickle.root(), std::nullopt, 0);
  return flattener.finish();
}

}  // namespace wick::files
