#pragma once

#include <wick/nn/module.hpp>

namespace wick::detail {

struct MembersAccess {
  /// A module's own tensors, as the places where it holds them, and its direct children.
  struct Places {
    std::vector<const Tensor*> tensors;
    std::vector<nn::Module*> children;
  };

  static Places places_of(nn::Module& module) {
    nn::Members own;
    module.members(own);
    Places places;
    for (const nn::Members::Member& member : own.members_) {
      if (member.module != nullptr) {
        places.children.push_back(member.module);
      } else {
        places.tensors.push_back(member.slot);
      }
    }
    return places;
  }

  using Member = nn::Members::Member;
  using Exclusive = nn::Module::Exclusive;

  /// The module and all its descendants, each followed by its tensors. A descendant's name ends in
  /// a dot.
  static std::vector<Member> tree(const nn::Module& module) { return module.tree(); }
};

}  // namespace wick::detail
