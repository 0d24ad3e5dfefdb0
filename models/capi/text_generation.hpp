// What the C functions of text generation share with those of chat.
#pragma once

#include <wick/models/chat.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "models/capi/text_models.hpp"

namespace wick::capi {

/// One kind of handle serves both kinds of stream.
using AnyStream = std::variant<models::TextStream, models::ChatStream>;
using SharedStream = InTurns<AnyStream>;
WICK_HANDLE_KIND(SharedStream, "text stream");
WICK_HANDLE_KIND(models::TextGenerator, "text generator");

/// Binds a call's options in groups, because `bind_arguments` takes at most 16.
class OptionGroups {
 public:
  explicit OptionGroups(wick_values values)
      : rest_(items_of(values).begin(), items_of(values).end()) {}

  template <class... T>
  void bind(const Binding<T>&... bindings) {
    const std::vector<wick_value> group = take(std::array{bindings.info.name...});
    bind_arguments({group.data(), std::ssize(group)}, bindings...);
  }

  /// Refuses any value that no group has taken.
  void finish() const;

 private:
  std::vector<wick_value> take(std::span<const char* const> names);

  std::vector<wick_value> rest_;
  std::string known_;
};

void bind_generate_options(OptionGroups& groups, models::GenerateOptions& options);

}  // namespace wick::capi
