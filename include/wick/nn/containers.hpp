// Containers of modules or parameters. A list names its entries "0", "1" and so on, a dict keeps
// insertion order, and a negative index counts from the end.
#pragma once

#include <wick/nn/copy.hpp>
#include <wick/nn/module.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace wick::detail {

/// Named modules or named parameters.
class WICK_API Entries : public nn::Module {
 public:
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool contains(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> keys() const;

  void members(nn::Members& member) override;

 protected:
  struct Entry {
    std::string key;
    std::shared_ptr<nn::Module> module;
    Tensor parameter;
  };

  /// Both add an entry, or replace the one with that key. A parameter gets `requires_grad` set.
  void put(std::string key, std::shared_ptr<nn::Module> module);
  void put(std::string key, const Tensor& parameter);
  [[nodiscard]] const Entry& entry(std::int64_t position) const;
  [[nodiscard]] const Entry& entry(std::string_view key) const;

 private:
  void put(Entry entry);

  std::vector<Entry> entries_;
  std::map<std::string, std::size_t, std::less<>> places_;
};

/// Copying a container of `M` registers `M`, so that `deep_copy` needs no help with its entries.
template <class M>
struct RegistersCopy {
  RegistersCopy() = default;
  RegistersCopy(const RegistersCopy& /*other*/) {
    if constexpr (std::is_copy_constructible_v<M>) nn::register_copy<M>();
  }
  RegistersCopy(RegistersCopy&&) noexcept = default;
  RegistersCopy& operator=(const RegistersCopy&) = delete;
  RegistersCopy& operator=(RegistersCopy&&) noexcept = default;
  ~RegistersCopy() = default;
};

/// Iterates over a list by index.
template <class List, class Value>
class ListIterator {
 public:
  using value_type = std::remove_cvref_t<Value>;
  using difference_type = std::ptrdiff_t;

  ListIterator() = default;
  ListIterator(List& list, std::size_t position)
      : list_(&list), position_(static_cast<std::int64_t>(position)) {}

  Value operator*() const { return (*list_)[position_]; }
  ListIterator& operator++() {
    ++position_;
    return *this;
  }
  ListIterator operator++(int) { return ListIterator(*list_, position_++); }
  friend bool operator==(const ListIterator&, const ListIterator&) = default;

 private:
  List* list_ = nullptr;
  std::int64_t position_ = 0;
};

}  // namespace wick::detail

namespace wick::nn {

/// A list of submodules of type `M`, or of types derived from it.
template <std::derived_from<Module> M = Layer>
class ModuleList : public detail::Entries {
 public:
  using iterator = detail::ListIterator<ModuleList, M&>;
  using const_iterator = detail::ListIterator<const ModuleList, const M&>;

  ModuleList() = default;
  template <std::derived_from<M>... Modules>
  explicit ModuleList(Modules&&... modules) {
    (push_back(std::forward<Modules>(modules)), ...);
  }

  template <std::derived_from<M> Derived>
  void push_back(Derived&& module) {
    push_back(std::make_shared<Derived>(std::forward<Derived>(module)));
  }
  /// Appends a module by pointer, for one that is shared or whose concrete type is unknown.
  void push_back(std::shared_ptr<M> module) { put(std::to_string(size()), std::move(module)); }

  [[nodiscard]] M& operator[](std::int64_t position) {
    return static_cast<M&>(*entry(position).module);
  }
  [[nodiscard]] const M& operator[](std::int64_t position) const {
    return static_cast<const M&>(*entry(position).module);
  }

  [[nodiscard]] iterator begin() { return {*this, 0}; }
  [[nodiscard]] iterator end() { return {*this, size()}; }
  [[nodiscard]] const_iterator begin() const { return {*this, 0}; }
  [[nodiscard]] const_iterator end() const { return {*this, size()}; }

 private:
  detail::RegistersCopy<M> registers_;
};

/// An ordered dictionary of submodules of type `M`, or of types derived from it.
template <std::derived_from<Module> M = Layer>
class ModuleDict : public detail::Entries {
 public:
  /// Adds a module, or replaces the one of that key.
  template <std::derived_from<M> Derived>
  void set(std::string key, Derived&& module) {
    set(std::move(key), std::make_shared<Derived>(std::forward<Derived>(module)));
  }
  void set(std::string key, std::shared_ptr<M> module) { put(std::move(key), std::move(module)); }

  [[nodiscard]] M& at(std::string_view key) { return static_cast<M&>(*entry(key).module); }
  [[nodiscard]] const M& at(std::string_view key) const {
    return static_cast<const M&>(*entry(key).module);
  }

 private:
  detail::RegistersCopy<M> registers_;
};

/// A list of parameters. It sets `requires_grad` on each tensor that is added.
class WICK_API ParameterList : public detail::Entries {
 public:
  using const_iterator = detail::ListIterator<const ParameterList, Tensor>;

  ParameterList() = default;
  ParameterList(std::initializer_list<Tensor> parameters);

  void push_back(const Tensor& parameter) { put(std::to_string(size()), parameter); }
  [[nodiscard]] Tensor operator[](std::int64_t position) const { return entry(position).parameter; }

  [[nodiscard]] const_iterator begin() const { return {*this, 0}; }
  [[nodiscard]] const_iterator end() const { return {*this, size()}; }
};

/// An ordered dictionary of parameters. It sets `requires_grad` on each tensor that is added.
class WICK_API ParameterDict : public detail::Entries {
 public:
  ParameterDict() = default;
  ParameterDict(std::initializer_list<StateDict::Entry> parameters);

  /// Adds a parameter, or replaces the one of that key.
  void set(std::string key, const Tensor& parameter) { put(std::move(key), parameter); }
  [[nodiscard]] Tensor at(std::string_view key) const { return entry(key).parameter; }
};

}  // namespace wick::nn
