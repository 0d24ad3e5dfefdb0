// The handle table. A handle is a slot index plus a generation, which is incremented each time the
// slot is freed, so a stale handle is detected.
#pragma once

#include <wick/tensor.hpp>

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "capi/boundary.hpp"

namespace wick::capi {

/// Identifies a scope uniquely for the life of the process. 0 means no scope.
using ScopeId = std::uint64_t;

/// Identifies the C++ type behind a handle, by name.
struct HandleKind {
  const char* name;
  /// Lists each place where an object holds a tensor that may have a history. Go's garbage
  /// collector needs that to find a reference cycle that runs through the object.
  std::vector<const Tensor*> (*places_of)(void* object) = nullptr;
};

template <class T>
extern const HandleKind kKindOf;

#define WICK_HANDLE_KIND(Type, ...)           \
  template <>                                 \
  inline constexpr HandleKind kKindOf<Type> { \
    __VA_ARGS__                               \
  }

/// Returns the shard in which this thread creates its handles. It never changes.
int home_shard();

wick_handle insert_tensor(Tensor&& tensor, ScopeId scope, int shard);
wick_handle insert_object(std::shared_ptr<void> object, const HandleKind& kind);

/// Both return a new reference, so another thread may safely free the handle meanwhile. A tensor is
/// also marked as in use until the C call ends, so no other thread can replace its storage.
Tensor tensor_at(wick_tensor handle);
std::shared_ptr<void> find_object(wick_handle handle, const HandleKind& kind);

/// The name of a live handle's kind.
const char* kind_name_of(wick_handle handle);

void erase(wick_handle handle);
/// Like `erase`, but a handle that has been freed is no error.
void erase_if_live(wick_handle handle) noexcept;

/// Frees each of the handles that still belongs to `scope`.
void erase_from_scope(std::span<const wick_handle> handles, ScopeId scope) noexcept;
bool is_in_scope(wick_handle handle, ScopeId scope) noexcept;

/// Moves a tensor to the scope `to`. If `from` is given, it moves only a tensor of that scope.
/// Returns the scope that now owns the tensor.
ScopeId move_to_scope(wick_tensor handle, std::optional<ScopeId> from, ScopeId to);

int64_t live_handles();

/// What a handle holds, taken out of the table. Until it is thawed, a call that uses the handle
/// waits, so nothing can get a new reference through it. The handle can still be freed.
struct FrozenHandle : detail::Pinned {
  ~FrozenHandle() { thaw(); }
  void thaw() noexcept;

  /// 0 once it is thawed.
  wick_handle handle = 0;
  const HandleKind* kind = nullptr;
  Tensor tensor;
  std::shared_ptr<void> object;
};

/// Freezes each handle that is in no scope, and of a kind that is wanted.
void freeze_handles(bool (*is_wanted)(const HandleKind&), std::deque<FrozenHandle>& frozen);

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

/// A handle of 0 gives an undefined tensor, which any op that needs a defined one rejects.
std::vector<Tensor> tensors_at(wick_tensors list);

}  // namespace wick::capi
