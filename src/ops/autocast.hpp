// An op whose declaration has an autocast policy starts, after its `Op`, with
//
//   WICK_AUTOCAST(name, arguments...);
//
// Under autocast, that casts the tensors among the arguments and calls the op again. Only the op
// that the user called is cast, never its parts. An overload, whose op and function differ in name,
// has WICK_AUTOCAST_OVERLOAD(name, function, arguments...).
#pragma once

#include <wick/ops.hpp>

#include <optional>
#include <string_view>
#include <vector>

#include "base/thread_state.hpp"
#include "ops/generated/autocast.hpp"

namespace wick {

/// Looks at an op's tensors, chooses the dtype that its policy asks for, and casts them to it.
class Caster {
 public:
  void see(const Tensor& x);
  void see(const Operand& x) {
    if (x.tensor() != nullptr) see(*x.tensor());
  }

  /// Chooses the dtype, and returns whether any tensor that was seen needs a cast.
  bool decide(CastPolicy policy);

  [[nodiscard]] Tensor cast(const Tensor& x) const;

 private:
  Device device_;
  DType target_ = DType::Float32;
  /// Has a bit set for each dtype among the tensors seen that autocast may cast.
  unsigned seen_ = 0;
};

/// An operand that owns its tensor.
struct CastOperand {
  operator Operand() const { return tensor.defined() ? Operand(tensor) : Operand(number); }

  Tensor tensor;
  Scalar number;
};

template <class T>
void show(Caster& caster, const T& argument) {
  if constexpr (std::same_as<T, Tensor> || std::same_as<T, Operand>) {
    caster.see(argument);
  } else if constexpr (std::same_as<T, std::vector<Tensor>>) {
    for (const Tensor& x : argument) caster.see(x);
  } else if constexpr (requires(T options) { for_each_tensor(options, [](Tensor&) {}); }) {
    for_each_tensor(argument, [&](const Tensor& x) { caster.see(x); });
  }
}

template <class T>
auto recast(const Caster& caster, const T& argument) {
  if constexpr (std::same_as<T, Tensor>) {
    return caster.cast(argument);
  } else if constexpr (std::same_as<T, Operand>) {
    return CastOperand{argument.tensor() != nullptr ? caster.cast(*argument.tensor()) : Tensor(),
                       argument.scalar()};
  } else {
    T copy = argument;
    if constexpr (std::same_as<T, std::vector<Tensor>>) {
      for (Tensor& x : copy) x = caster.cast(x);
    } else if constexpr (requires { for_each_tensor(copy, [](Tensor&) {}); }) {
      for_each_tensor(copy, [&](Tensor& x) { x = caster.cast(x); });
    }
    return copy;
  }
}

/// Calls `op` with its arguments cast. Returns nothing if autocast leaves the call as it is.
template <class Function, class... Arguments>
[[gnu::noinline]] auto call_autocast(CastPolicy policy, std::string_view name, const Function& op,
                                     const Arguments&... arguments)
    -> std::optional<decltype(op(arguments...))> {
  if (name != thread_state().op) return {};
  Caster caster;
  (show(caster, arguments), ...);
  if (!caster.decide(policy)) return {};
  return op(recast(caster, arguments)...);
}

#define WICK_AUTOCAST_OVERLOAD(name, function, ...)                                             \
  if (constexpr CastPolicy kPolicy = policy_of(#name);                                          \
      kPolicy != CastPolicy::Keep && thread_state().autocasts()) {                              \
    const auto again = [](const auto&... arguments) { return wick::function(arguments...); };   \
    if (auto cast = call_autocast(kPolicy, #name, again, __VA_ARGS__)) return *std::move(cast); \
  }                                                                                             \
  static_assert(true)

#define WICK_AUTOCAST(name, ...) WICK_AUTOCAST_OVERLOAD(name, name, __VA_ARGS__)

}  // namespace wick
