#pragma once

#include <wick/nn/module.hpp>

namespace wick::detail {

struct MembersAccess {
  using Member = nn::Members::Member;
  using Exclusive = nn::Module::Exclusive;

  /// A module's own tensors and its direct children.
  static std::vector<Member> own_members(nn::Module& module) {
    nn::Members own;
    module.list_members(own);
    return std::move(own.members_);
  }

  /// A module's own tensors, as the places where it holds them, and its direct children.
  struct Places {
    std::vector<const Tensor*> tensors;
    std::vector<nn::Module*> children;
  };

  static Places places_of(nn::Module& module) {
    Places places;
    for (const Member& member : own_members(module)) {
      if (member.module != nullptr) {
        places.children.push_back(member.module);
      } else {
        places.tensors.push_back(member.slot);
      }
    }
    return places;
  }

  /// The module and all its descendants, each followed by its tensors. A descendant's name ends in
  /// a dot.
  static std::vector<Member> tree(const nn::Module& module) { return module.tree(); }

  static bool& training(nn::Module& module) { return module.training_; }
  static auto& parametrizations(nn::Module& module) { return module.parametrizations_; }
  static bool is_parametrized(const nn::Module& module) {
    return !module.parametrizations_.empty();
  }
};

}  // namespace wick::detail
