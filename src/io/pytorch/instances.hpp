// Instances of classes, read as data: their attributes, and a module's share of a state dict.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/pytorch/budget.hpp"
#include "io/pytorch/script_classes.hpp"

namespace wick::files {

struct Member {
  std::string name;
  const Pickled* value;
};

using Members = std::vector<Member>;

/// The entries of an instance's `__dict__` and `__slots__`. For a subclass of dict, it leaves out
/// those that only mirror its items.
Members attributes_of(const Pickled& object, Budget& budget);

bool is_optimizer(const Members& attributes);

struct PickledModule {
  /// The parameters, and then the persistent buffers.
  Members weights;
  Members children;
  /// The attributes that `state_dict` leaves out.
  Members others;
};

/// Recognises a `torch.nn.Module` of any class, or a module of a TorchScript archive.
std::optional<PickledModule> as_module(const Pickled& object, const ScriptClasses& classes,
                                       Budget& budget);

}  // namespace wick::files
