// Intrusive reference counting: one pointer wide, and no control block to allocate.
#pragma once

#include <wick/api.hpp>

#include <atomic>
#include <concepts>
#include <utility>

namespace wick {

class RefCounted : detail::Pinned {
 public:
  void add_ref() const { count_.fetch_add(1, std::memory_order_relaxed); }

  /// Returns whether that was the last reference. A sole owner skips the atomic decrement.
  [[nodiscard]] bool drop_ref() const {
    return use_count() == 1 || count_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

  [[nodiscard]] long use_count() const { return count_.load(std::memory_order_acquire); }

 private:
  mutable std::atomic<long> count_ = 1;
};

/// Owns one reference to a `T`. Dropping the last one calls `destroy(T*)`.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) noexcept : Ref(share(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  template <std::derived_from<T> Derived>
  Ref(Ref<Derived> other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr && object_->drop_ref()) destroy(object_);
  }

  /// Takes over a reference that the caller owns.
  static Ref adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  static Ref share(T* object) {
    if (object != nullptr) object->add_ref();
    return adopt(object);
  }

  [[nodiscard]] T* release() { return std::exchange(object_, nullptr); }
  [[nodiscard]] T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

template <class T, class... Args>
Ref<T> make_ref(Args&&... args) {
  return Ref<T>::adopt(new T(std::forward<Args>(args)...));
}

}  // namespace wick
