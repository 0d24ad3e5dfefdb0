// Parameter types that are lists or objects, for the constructors that C calls by name.
#pragma once

#include "capi/arguments.hpp"

namespace wick::capi {

/// The object behind a handle, or null for none.
template <class T>
struct Held {
  std::shared_ptr<T> object;
};

template <class T>
bool convert(const wick_value& value, Held<T>& to) {
  if (value.kind == WICK_VALUE_HANDLE) to.object = object_at<T>(value.integer);
  return value.kind == WICK_VALUE_HANDLE;
}

/// A list, or one item on its own.
template <class T>
struct OneOrMany {
  std::vector<T> items;
};

template <class T>
bool convert_each(const wick_value& value, std::vector<T>& to) {
  const auto add = [&](const wick_value& item) { return convert(item, to.emplace_back()); };
  if (value.kind == WICK_VALUE_INTS) {
    return std::ranges::all_of(
        checked_list(static_cast<const int64_t*>(value.items), value.integer), add, wick_int);
  }
  if (value.kind != WICK_VALUE_LIST) return add(value);
  return std::ranges::all_of(
      checked_list(static_cast<const wick_value*>(value.items), value.integer), add);
}

template <class T>
bool convert(const wick_value& value, OneOrMany<T>& to) {
  return convert_each(value, to.items);
}

}  // namespace wick::capi
