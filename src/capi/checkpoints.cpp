#include <wick/checkpoint.hpp>

#include "capi/arguments.hpp"
#include "capi/datasets.hpp"
#include "capi/layers.hpp"
#include "capi/optimizers.hpp"
#include "capi/states.hpp"

namespace wick::capi {
namespace {

/// The checkpoint parts that a caller lists. It keeps their objects alive.
class Parts {
 public:
  explicit Parts(wick_values values) {
    for (const wick_value& value : items_of(values)) {
      const std::string name(required_text(value.name, "a part's name"));
      const bool known = value.kind == WICK_VALUE_HANDLE &&
                         add_any<nn::Module, optim::Optimizer, Schedule, optim::GradScaler,
                                 data::DataLoader, Generator, StateDict>(name, value.integer);
      if (!known) fail(ErrorKind::Value, R"(the part "{}" is nothing that has a state)", name);
    }
  }

  operator const std::vector<CheckpointPart>&() const { return parts_; }

 private:
  template <class... Kinds>
  bool add_any(const std::string& name, wick_handle handle) {
    const std::string_view kind = kind_name_of(handle);
    return ((kind == kKindOf<Kinds>.name && (add(name, object_at<Kinds>(handle)), true)) || ...);
  }

  template <class T>
  void add(const std::string& name, const std::shared_ptr<T>& object) {
    held_.push_back(object);
    if constexpr (std::same_as<T, Schedule>) {
      std::visit([&](auto& scheduler) { parts_.emplace_back(name, scheduler); }, object->scheduler);
    } else {
      parts_.emplace_back(name, *object);
    }
  }

  std::vector<std::shared_ptr<void>> held_;
  std::vector<CheckpointPart> parts_;
};

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_save_checkpoint(const char* path, wick_values parts) {
  return guard("save_checkpoint",
               [&] { save_checkpoint(required_text(path, "the path"), Parts(parts)); });
}

wick_error* wick_load_checkpoint(const char* path, wick_values parts) {
  return guard("load_checkpoint",
               [&] { load_checkpoint(required_text(path, "the path"), Parts(parts)); });
}
