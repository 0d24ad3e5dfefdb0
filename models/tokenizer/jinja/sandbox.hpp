// The limits on one rendering of a template: its steps, its memory and its recursion.
#pragma once

#include <wick/api.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "models/tokenizer/cancellation.hpp"

namespace wick::models::jinja {

/// While it lives, it meters the calling thread's rendering. It must outlive every value.
class Sandbox : wick::detail::Pinned {
 public:
  /// A longer chat is allowed more steps.
  explicit Sandbox(std::size_t input_bytes);
  ~Sandbox();

  static Sandbox& current();

  void spend(std::size_t steps);
  void reserve(std::size_t bytes);
  void release(std::size_t bytes) noexcept { bytes_ -= bytes; }
  void descend();
  void ascend() noexcept { --depth_; }

  /// The line that errors name, or 0 before the template runs.
  int line = 0;

 private:
  Sandbox* outer_;
  std::size_t most_steps_;
  std::size_t steps_ = 0;
  std::size_t bytes_ = 0;
  int depth_ = 0;
  CancellationPoll poll_;
};

/// A step is the evaluation of one node, or about as much other work.
inline void spend(std::size_t steps = 1) { Sandbox::current().spend(steps); }
/// Pays for a loop that looks at each of these bytes.
inline void spend_on_scan(std::size_t bytes) { spend(1 + bytes / 16); }

/// Counts one level of recursion.
class Descent : wick::detail::Pinned {
 public:
  Descent() { Sandbox::current().descend(); }
  ~Descent() { Sandbox::current().ascend(); }
};

[[noreturn]] void throw_refusal(const std::string& problem);

/// Throws an error that names the line that is being rendered.
template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(Pattern<Args...> pattern, const Args&... args) {
  throw_refusal(text<Args...>(pattern, args...));
}

/// The allocator of everything that a template can make grow.
template <class T>
struct Metered {
  using value_type = T;

  Metered() = default;
  template <class Other>
  Metered(const Metered<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    Sandbox::current().reserve(count * sizeof(T));
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T* items, std::size_t count) noexcept {
    std::allocator<T>().deallocate(items, count);
    Sandbox::current().release(count * sizeof(T));
  }

  friend bool operator==(const Metered&, const Metered&) = default;
};

template <class T>
using MeteredVector = std::vector<T, Metered<T>>;

template <class T>
std::shared_ptr<T> share(T object) {
  return std::allocate_shared<T>(Metered<T>(), std::move(object));
}

}  // namespace wick::models::jinja
