// Converts a C caller's list of values to C++ parameters.
#pragma once

#include <wick/generator.hpp>
#include <wick/quantization.hpp>

#include <array>
#include <optional>

#include "capi/generated/enumerators.hpp"
#include "capi/handles.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(Generator, "generator");

inline Generator generator_at(wick_generator handle) {
  return handle != 0 ? *object_at<Generator>(handle) : default_generator();
}

/// An `Operand` that owns its tensor.
struct HeldOperand {
  operator Operand() const { return tensor.defined() ? Operand(tensor) : Operand(number); }

  Tensor tensor;
  Scalar number = 0;
};

/// A tensor parameter that is required, but may be undefined.
struct MaybeTensor : Tensor {};

/// Each returns false if the value is of the wrong kind.
bool convert(const wick_value& value, bool& to);
bool convert(const wick_value& value, int64_t& to);
bool convert(const wick_value& value, double& to);
bool convert(const wick_value& value, std::array<double, 2>& to);
bool convert(const wick_value& value, Scalar& to);
bool convert(const wick_value& value, DType& to);
/// Takes a dtype, or the name of a block format.
bool convert(const wick_value& value, Quantization& to);
bool convert(const wick_value& value, Device& to);
bool convert(const wick_value& value, Shape& to);
bool convert(const wick_value& value, Floats& to);
bool convert(const wick_value& value, std::string_view& to);
bool convert(const wick_value& value, std::optional<Generator>& to);
bool convert(const wick_value& value, std::vector<std::string>& to);
bool convert(const wick_value& value, std::vector<Tensor>& to);
bool convert(const wick_value& value, std::vector<Index>& to);
bool convert(const wick_value& value, std::vector<wick_handle>& to);

inline bool convert(const wick_value& value, Tensor& to) {
  if (value.kind == WICK_VALUE_TENSOR) to = tensor_at(value.integer);
  return value.kind == WICK_VALUE_TENSOR;
}

inline bool convert(const wick_value& value, HeldOperand& to) {
  return convert(value, to.tensor) || convert(value, to.number);
}

template <class T>
concept OpEnum = std::is_enum_v<T> && requires { enumerators_of(T()); };

/// Returns the enumerator that the value names, or null if there is none.
const Enumerator* find_enumerator(const wick_value& value, std::span<const Enumerator> enumerators);

template <OpEnum T>
bool convert(const wick_value& value, T& to) {
  // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): only the type is used.
  static constexpr auto kEnumerators = enumerators_of(T());
  const Enumerator* found = find_enumerator(value, kEnumerators);
  if (found != nullptr) to = static_cast<T>(found->code);
  return found != nullptr;
}

/// Other headers add a parameter type by specialising this with a static `read`.
template <class T>
struct Converter {};

template <class T>
  requires requires { &Converter<T>::read; }
bool convert(const wick_value& value, T& to) {
  return Converter<T>::read(value, to);
}

template <std::default_initializable T>
bool convert(const wick_value& value, std::optional<T>& to) {
  return convert(value, to.emplace());
}

using Parameters = std::span<const wick_parameter_info* const>;

/// Matches a call's positional and named values to its parameters.
class Arguments {
 public:
  /// With `in_order`, options too are given by position, as the typed functions do.
  Arguments(Parameters parameters, std::span<const wick_value> values, bool in_order = false);

  /// Converts each parameter's value into its target, in order. A target with no value keeps its
  /// default.
  template <class... Targets>
  void read(Targets&... targets) const {
    std::size_t position = 0;
    (read_one(position++, targets), ...);
  }

 private:
  template <class T>
  void read_one(std::size_t position, T& target) const {
    const wick_value* value = value_at(position);
    if (value == nullptr || value->kind == WICK_VALUE_NONE) {
      if (!std::same_as<T, MaybeTensor>) check_optional(position);
    } else if (!convert(*value, target)) {
      if constexpr (OpEnum<T>) fail_enumerator(position, enumerators_of(T()));
      fail_kind(position);
    }
  }

  [[nodiscard]] const wick_value* value_at(std::size_t position) const {
    return (given_ >> position & 1U) != 0 ? values_[position] : nullptr;
  }
  void check_optional(std::size_t position) const;
  [[noreturn]] void fail_kind(std::size_t position) const;
  [[noreturn]] void fail_enumerator(std::size_t position, std::span<const Enumerator> known) const;

  static constexpr std::size_t kMostParameters = 32;
  Parameters parameters_;
  /// Only the entries whose bit is set in `given_` are initialised, because clearing the whole
  /// array measurably slows a small op.
  std::array<const wick_value*, kMostParameters> values_;
  std::uint32_t given_ = 0;
};

constexpr wick_parameter_info parameter_info(const char* name, const char* type,
                                             const char* default_value, wick_bool is_option) {
  return {sizeof(wick_parameter_info), name, type, default_value, is_option};
}

/// A parameter of a function that is not an op, and the variable that receives its value.
template <class T>
struct Binding {
  wick_parameter_info info;
  T& target;
};

template <class T>
Binding<T> needed(const char* name, T& target) {
  return {parameter_info(name, nullptr, nullptr, 0), target};
}

template <class T>
Binding<T> option(const char* name, T& target) {
  return {parameter_info(name, nullptr, "", 1), target};
}

/// Binds a member of the local `options` under its own name.
#define WICK_OPTION(name) ::wick::capi::option(#name, options.name)

template <class... T>
void bind_arguments(wick_values values, const Binding<T>&... bindings) {
  const std::array<const wick_parameter_info*, sizeof...(T)> parameters{&bindings.info...};
  Arguments(parameters, items_of(values)).read(bindings.target...);
}

}  // namespace wick::capi
