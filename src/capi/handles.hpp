// Handles: a slot's number, and its generation, which changes each time that the slot is freed.
#pragma once

#include <wick/tensor.hpp>

#include <memory>
#include <optional>
#include <vector>

#include "capi/boundary.hpp"

namespace wick::capi {

/// Names a scope among all that a process ever opens. 0 is none.
using ScopeId = std::uint64_t;

/// One for each type behind handles. Its name tells the types apart.
struct HandleKind {
  const char* name;
};

template <class T>
extern const HandleKind kKindOf;

#define WICK_HANDLE_KIND(Type, name)          \
  template <>                                 \
  inline constexpr HandleKind kKindOf<Type> { \
    name                                      \
  }

/// Where this thread makes its handles. It never changes.
int home_shard();

wick_handle insert_tensor(Tensor&& tensor, ScopeId scope, int shard);
wick_handle insert_object(std::shared_ptr<void> object, const HandleKind& kind);

/// Each gives a reference of its own, so a free on another thread does no harm. A tensor also
/// counts as in use until the C call ends, so no other thread can replace its storage.
Tensor tensor_at(wick_tensor handle);
std::shared_ptr<void> find_object(wick_handle handle, const HandleKind& kind);

/// The name of a live handle's kind.
const char* kind_name_of(wick_handle handle);

void erase(wick_handle handle);

/// Erases those of the handles that `scope` still has.
void erase_from_scope(std::span<const wick_handle> handles, ScopeId scope) noexcept;
bool is_in_scope(wick_handle handle, ScopeId scope) noexcept;

/// Gives a tensor to `to`: from any scope, or only from `from`. Returns who has it now.
ScopeId move_to_scope(wick_tensor handle, std::optional<ScopeId> from, ScopeId to);

int64_t live_handles();

template <class T>
wick_handle new_handle(std::shared_ptr<T> object) {
  return insert_object(std::move(object), kKindOf<T>);
}

template <class T>
std::shared_ptr<T> object_at(wick_handle handle) {
  return std::static_pointer_cast<T>(find_object(handle, kKindOf<T>));
}

inline Tensor optional_tensor_at(wick_tensor handle) {
  return handle != 0 ? tensor_at(handle) : Tensor();
}

/// 0 gives an undefined tensor, which whatever needs one will refuse.
std::vector<Tensor> tensors_at(wick_tensors list);

}  // namespace wick::capi
