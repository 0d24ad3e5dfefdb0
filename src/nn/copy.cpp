// `deep_copy`. A class's copy constructor makes a copy that still shares its tensors and pointers.
// A walk over the members of both modules then replaces each of those.
#include "nn/copy.hpp"

#include <wick/nn/containers.hpp>
#include <wick/nn/sequential.hpp>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <typeindex>

#include "nn/lora_adapter.hpp"
#include "nn/members_access.hpp"
#include "nn/summary.hpp"
#include "ops/op.hpp"

namespace wick::nn {
namespace {

using detail::MembersAccess;

struct CopyConstructors {
  std::mutex mutex;
  std::map<std::type_index, detail::CopyConstructor> by_class;
};

// Never destroyed, because another thread may copy a module while the process exits.
CopyConstructors& copy_constructors() {
  static auto* const kConstructors = new CopyConstructors;
  return *kConstructors;
}

detail::CopyConstructor copy_constructor_of(const Module& module) {
  [[maybe_unused]] static const bool kHasBuiltIns = [] {
    register_layer_copies();
    register_copy<Sequential>();
    register_copy<ModuleList<>>();
    register_copy<ModuleDict<>>();
    register_copy<ParameterList>();
    register_copy<ParameterDict>();
    return true;
  }();
  CopyConstructors& known = copy_constructors();
  const std::scoped_lock lock(known.mutex);
  const auto found = known.by_class.find(typeid(module));
  if (found != known.by_class.end()) return found->second;
  fail(ErrorKind::Value,
       "cannot copy a {0}. If the class is yours, call nn::register_copy<{0}>() first. If it is "
       "part of a pretrained model, load that again and use load_state_dict",
       kind_of(module));
}

/// The modules that the `deep_copy` on this thread is copying, or null.
constinit thread_local const std::set<const Module*>* modules_being_copied = nullptr;

class DeepCopy {
 public:
  explicit DeepCopy(const Module& root) {
    for (const MembersAccess::Member& member : MembersAccess::tree(root)) {
      if (member.module != nullptr && originals_.insert(member.module).second)
        reading_.emplace_back(*member.module);
    }
    const Override copying(modules_being_copied, &originals_);
    // `members` is not const because writers use it too, but by contract it modifies nothing.
    made_.root = construct(const_cast<Module&>(root), "");
  }

  [[nodiscard]] const CopiedModules& made() const { return made_; }

 private:
  std::shared_ptr<Module> construct(Module& original, const std::string& prefix) {
    std::shared_ptr<Module> copy = copy_constructor_of(original)(original);
    separate(original, *copy, prefix);
    return copy;
  }

  /// Replaces all that a fresh copy still shares with its original.
  void separate(Module& original, Module& copy, const std::string& prefix) {
    if (const auto [known, fresh] = copies_.emplace(&original, &copy); !fresh) {
      if (known->second != &copy) fail_shared(prefix.substr(0, prefix.size() - 1));
      return;
    }
    if (auto* linear = dynamic_cast<Linear*>(&copy)) {
      if (const auto& adapter = detail::LoraAdapter::of(*linear))
        detail::LoraAdapter::set(*linear, std::make_shared<detail::LoraAdapter>(*adapter));
    }
    const std::vector<MembersAccess::Member> theirs = MembersAccess::own_members(original);
    const std::vector<MembersAccess::Member> ours = MembersAccess::own_members(copy);
    if (!std::ranges::equal(theirs, ours, {}, &MembersAccess::Member::name,
                            &MembersAccess::Member::name))
      fail(ErrorKind::Value, "the copy constructor of {} changes its members", kind_of(original));
    for (std::size_t i = 0; i < ours.size(); ++i) separate_member(theirs[i], ours[i], prefix);
  }

  void separate_member(const MembersAccess::Member& theirs, const MembersAccess::Member& ours,
                       const std::string& prefix) {
    const std::string name = prefix + ours.name;
    if (ours.module == nullptr) {
      if (ours.slot == theirs.slot) fail_shared(name);
      *ours.slot = copy_of(theirs.tensor, name);
      return;
    }
    const std::string inner = ours.name.empty() ? prefix : name + '.';
    if (ours.module != theirs.module) {
      separate(*theirs.module, *ours.module, inner);
      return;
    }
    if (!ours.repoint) fail_shared(name);
    std::shared_ptr<Module>& held = held_[theirs.module];
    if (!held) held = made_.held.emplace_back(construct(*theirs.module, inner));
    ours.repoint(held);
  }

  Tensor copy_of(const Tensor& tensor, const std::string& name) {
    if (!tensor.is_leaf())
      fail(ErrorKind::Autograd, R"("{}" has a history, which cannot be copied: detach it)", name);
    Tensor& copy = tensors_[&impl(tensor)];
    if (!copy.defined()) copy = clone(detach(tensor)).requires_grad_(tensor.requires_grad());
    return copy;
  }

  [[noreturn]] static void fail_shared(const std::string& name) {
    fail(ErrorKind::Value,
         R"(the copy would share "{}" with the original: hold it by value, or for a module, give )"
         "its std::shared_ptr itself to `members`",
         name);
  }

  std::set<const Module*> originals_;
  std::deque<Running> reading_;
  std::map<const Module*, const Module*> copies_;
  std::map<const Module*, std::shared_ptr<Module>> held_;
  std::map<const TensorImpl*, Tensor> tensors_;
  CopiedModules made_;
};

}  // namespace

bool is_being_deep_copied(const Module& original) {
  if (modules_being_copied == nullptr) return false;
  // An unlisted module with no tensors, such as an unused `Sequential`, has nothing to share.
  if (!modules_being_copied->contains(&original) && !original.state_dict().empty())
    fail(ErrorKind::Value, "the module holds a {} that `members` does not list", kind_of(original));
  return true;
}

CopiedModules copy_modules(const Module& module) {
  const Op op("deep_copy");
  return DeepCopy(module).made();
}

}  // namespace wick::nn

namespace wick::detail {

void add_copy_constructor(const std::type_info& type, CopyConstructor construct) {
  nn::CopyConstructors& known = nn::copy_constructors();
  const std::scoped_lock lock(known.mutex);
  known.by_class[type] = construct;
}

std::shared_ptr<nn::Module> deep_copy_of(const nn::Module& module) {
  return nn::copy_modules(module).root;
}

void fail_sliced_copy(const nn::Module& module) {
  fail(ErrorKind::Value,
       "deep_copy: this {} was given as one of its bases: give it as itself, or by std::shared_ptr",
       nn::kind_of(module));
}

}  // namespace wick::detail
