#pragma once

#include <wick/tensor.hpp>

#include <cstddef>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wick {

/// Named tensors, in the order in which they were added.
class WICK_API StateDict {
 public:
  using Entry = std::pair<std::string, Tensor>;

  StateDict() = default;
  StateDict(std::initializer_list<Entry> entries);

  /// Adds a tensor, or replaces the one of that name.
  void set(std::string name, Tensor tensor);
  /// Removes the tensor of that name, and returns whether there was one.
  bool erase(std::string_view name);

  /// Returns the tensor of that name, or throws if there is none.
  [[nodiscard]] Tensor at(std::string_view name) const;
  [[nodiscard]] bool contains(std::string_view name) const { return places_.contains(name); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::vector<Entry>::const_iterator begin() const { return entries_.begin(); }
  [[nodiscard]] std::vector<Entry>::const_iterator end() const { return entries_.end(); }

  /// Key-value text that is saved and loaded with the tensors.
  std::map<std::string, std::string> metadata;
  /// What `load` passed over in the file, such as an array of strings or an instance of a class.
  /// Each entry says what the item is, under its name. It is not saved.
  std::map<std::string, std::string> skipped;
  /// How error messages refer to this state dict. `load` sets it to the file's path.
  std::string source = "the state dict";

 private:
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t, std::less<>> places_;
};

}  // namespace wick
