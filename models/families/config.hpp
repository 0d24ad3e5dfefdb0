// Reads the keys of a config.json. Each key that affects the result is applied or refused by name.
#pragma once

#include <wick/ops/activation.hpp>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

// These limits are far above any real model, and low enough that no product of sizes overflows.
constexpr std::int64_t kMostLayers = 1 << 10;
constexpr std::int64_t kMostHeads = 1 << 16;
constexpr std::int64_t kMostFeatures = 1 << 24;
constexpr std::int64_t kMostRows = std::int64_t{1} << 31;

class Config {
 public:
  /// A family's own key, and the common one that transformers takes in its place.
  using Alias = std::pair<std::string_view, std::string_view>;

  /// `defaults` is the text of a JSON object, with the defaults of the family's config class.
  Config(Json json, std::string_view defaults, std::initializer_list<Alias> aliases = {});

  /// The key's value, or its default if the key is missing. A null in the file stays null.
  [[nodiscard]] Json operator[](std::string_view key) const;

  /// These take the default in place of null too.
  [[nodiscard]] bool flag(std::string_view key) const;
  [[nodiscard]] std::int64_t count(std::string_view key, std::int64_t most) const;
  /// A number from 0 to 1, such as a probability or an epsilon.
  [[nodiscard]] double rate(std::string_view key) const;
  [[nodiscard]] double positive(std::string_view key) const;
  [[nodiscard]] Activation activation(std::string_view key) const;

  /// These give nothing for null.
  [[nodiscard]] std::optional<std::int64_t> optional_count(std::string_view key,
                                                           std::int64_t most) const;
  /// The id of a token, which may count from the end of the vocabulary.
  [[nodiscard]] std::optional<std::int64_t> token(std::string_view key) const;

  /// The value of `key` divided by that of `unit`, which must go into it evenly.
  [[nodiscard]] std::int64_t quotient(std::string_view key, std::string_view unit) const;
  /// Refuses each of these keys, unless it is null or has this value, which is JSON text.
  void require(std::initializer_list<std::string_view> keys, std::string_view value) const;

 private:
  [[nodiscard]] Json or_default(std::string_view key) const;

  Json json_;
  Json defaults_;
  std::vector<Alias> aliases_;
};

/// transformers' name for an activation.
std::string_view activation_name(Activation activation);
Activation activation_named(const Json& name);

/// Returns `value`, or throws unless it is finite and above `bound`.
double checked_above(std::string_view name, double value, double bound);
std::int64_t checked_count(std::string_view name, std::int64_t value, std::int64_t most);

}  // namespace wick::models
