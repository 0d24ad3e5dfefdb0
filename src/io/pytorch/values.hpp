// The pickled objects that Wick knows as data: containers, and plain values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/pytorch/pickle.hpp"

namespace wick::files {

struct Container {
  bool is_dict;
  /// For a dict, each key and then its value.
  std::vector<Pickled*> items;
};

std::optional<Container> as_container(const Pickled& object);

struct PlainValue {
  std::string text;
  /// Whether JSON puts it in quotes.
  bool is_string;
};

std::optional<PlainValue> as_plain_value(const Pickled& object);

/// Bytes, in any of the forms that the protocols give them.
struct PickledBytes {
  [[nodiscard]] std::string decoded() const;

  const Pickled* holder;
  /// Protocol 2 has no bytes type, so it stores them as Latin-1 text.
  bool latin1;
};

std::optional<PickledBytes> as_bytes(const Pickled& object);

/// A NumPy dtype in the notation of "<f4".
std::optional<std::string> as_numpy_descr(const Pickled& object);

/// The class or function that an unknown object would need.
std::string_view constructor_name(const Pickled& object);

}  // namespace wick::files
