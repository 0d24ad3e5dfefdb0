// Helpers for the generated, typed C function of each op.
#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

#include "capi/boundary.hpp"

namespace wick::capi {

inline wick_value pack_unless(bool absent, int64_t kind, int64_t integer) {
  return wick_value_of(absent ? int64_t{WICK_VALUE_NONE} : kind, integer);
}

inline wick_value pack_bool(wick_bool truth) { return wick_value_of(WICK_VALUE_BOOL, truth); }
inline wick_value pack_optional_int(int64_t number) {
  return pack_unless(number == WICK_DEFAULT, WICK_VALUE_INT, number);
}
inline wick_value pack_dtype(wick_dtype code) {
  return pack_unless(code == WICK_DEFAULT, WICK_VALUE_DTYPE, code);
}
inline wick_value pack_device(wick_device code) {
  return pack_unless(code == WICK_DEFAULT, WICK_VALUE_DEVICE, code);
}
inline wick_value pack_tensor(wick_tensor handle) {
  return pack_unless(handle == 0, WICK_VALUE_TENSOR, static_cast<int64_t>(handle));
}
inline wick_value pack_handle(wick_handle handle) {
  return pack_unless(handle == 0, WICK_VALUE_HANDLE, static_cast<int64_t>(handle));
}

inline wick_value pack_text(const char* letters) {
  if (letters == nullptr) return {};
  return {nullptr, WICK_VALUE_TEXT, std::ssize(std::string_view(letters)), 0, 0, letters};
}

inline wick_value pack(const wick_value& number) { return number; }
inline wick_value pack(wick_ints list) {
  return {nullptr, WICK_VALUE_INTS, list.count, 0, 0, list.items};
}
inline wick_value pack(wick_tensors list) {
  return {nullptr, WICK_VALUE_TENSORS, list.count, 0, 0, list.items};
}
inline wick_value pack(wick_values list) {
  return {nullptr, WICK_VALUE_LIST, list.count, 0, 0, list.items};
}

/// In an options struct, an empty list selects the default value.
template <class List>
wick_value pack_optional(List list) {
  return list.count == 0 ? wick_value{} : pack(list);
}

template <class Options>
wick_error* read_options(const Options* given, Options& options) {
  return given == nullptr ? nullptr : guard([&] { options = with_defaults(given, options); });
}

/// `outputs` point to one result of the op's type, or to a tensor for each of its members.
wick_error* call_typed(int64_t number, std::initializer_list<wick_value> values,
                       std::initializer_list<void*> outputs) noexcept;

}  // namespace wick::capi
