// Copying a module.
#pragma once

#include <wick/nn/module.hpp>

#include <concepts>
#include <memory>
#include <typeinfo>
#include <utility>

namespace wick::detail {

/// Calls one class's copy constructor.
using CopyConstructor = std::shared_ptr<nn::Module> (*)(const nn::Module&);

WICK_API void add_copy_constructor(const std::type_info& type, CopyConstructor construct);
WICK_API std::shared_ptr<nn::Module> deep_copy_of(const nn::Module& module);
[[noreturn]] WICK_API void fail_sliced_copy(const nn::Module& module);

}  // namespace wick::detail

namespace wick::nn {

/// Lets `deep_copy` copy a module of your own class `M` that is held by pointer, as in a
/// `Sequential`. Built-in layers need no such call, nor does the `M` of a `ModuleList<M>`.
template <std::derived_from<Module> M>
void register_copy() {
  detail::add_copy_constructor(typeid(M), [](const Module& module) {
    return std::shared_ptr<Module>(new M(dynamic_cast<const M&>(module)));
  });
}

/// Copies a module through a pointer to any of its bases. Its class must be built in or registered.
template <std::derived_from<Module> M>
[[nodiscard]] std::shared_ptr<M> deep_copy(const std::shared_ptr<M>& module) {
  return module ? std::dynamic_pointer_cast<M>(detail::deep_copy_of(*module)) : nullptr;
}

/// Returns a module with parameters and buffers of its own, as Python's `copy.deepcopy` does. It
/// keeps tied weights tied, and keeps each mode, `requires_grad` and forward hook, but no gradient.
/// Whatever `members` does not list is copied by the class's copy constructor.
template <std::derived_from<Module> M>
[[nodiscard]] M deep_copy(const M& module) {
  if (typeid(module) != typeid(M)) detail::fail_sliced_copy(module);
  register_copy<M>();
  return std::move(dynamic_cast<M&>(*detail::deep_copy_of(module)));
}

}  // namespace wick::nn
