#include "models/families/config.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/fail.hpp"

namespace wick::models {
namespace {

using std::int64_t;
using NamedActivation = std::pair<std::string_view, Activation>;

constexpr auto kActivations =
    std::to_array<NamedActivation>({{"gelu", Activation::GELU},
                                    {"gelu_python", Activation::GELU},
                                    {"gelu_new", Activation::GELUTanh},
                                    {"gelu_fast", Activation::GELUTanh},
                                    {"gelu_pytorch_tanh", Activation::GELUTanh},
                                    {"relu", Activation::ReLU},
                                    {"silu", Activation::SiLU},
                                    {"swish", Activation::SiLU},
                                    {"tanh", Activation::Tanh},
                                    {"sigmoid", Activation::Sigmoid},
                                    {"linear", Activation::None},
                                    {"relu6", Activation::ReLU6},
                                    {"hardswish", Activation::Hardswish},
                                    {"hardsigmoid", Activation::Hardsigmoid}});

}  // namespace

std::string_view activation_name(Activation activation) {
  const auto* found = std::ranges::find(kActivations, activation, &NamedActivation::second);
  return found != kActivations.end() ? found->first : "unknown";
}

Activation activation_named(const Json& name) {
  const auto* found = std::ranges::find(kActivations, name.view(), &NamedActivation::first);
  if (found == kActivations.end()) name.refuse("which Wick does not support");
  return found->second;
}

double checked_above(std::string_view name, double value, double bound) {
  if (!(value > bound) || std::isinf(value))
    fail(ErrorKind::Value, "the config's {} must be above {}, not {}", name, bound, value);
  return value;
}

int64_t checked_count(std::string_view name, int64_t value, int64_t most) {
  if (value < 1 || value > most)
    fail(ErrorKind::Value, "the config's {} must be from 1 to {}, not {}", name, most, value);
  return value;
}

Config::Config(Json json, std::string_view defaults, std::initializer_list<Alias> aliases)
    : json_(std::move(json)), defaults_(Json::parse(defaults, "the config")), aliases_(aliases) {}

Json Config::operator[](std::string_view key) const {
  const auto alias = std::ranges::find(aliases_, key, &Alias::first);
  if (alias != aliases_.end() && !json_[alias->second].is_null()) return json_[alias->second];
  return json_.contains(key) || !defaults_.contains(key) ? json_[key] : defaults_[key];
}

Json Config::or_default(std::string_view key) const {
  Json value = (*this)[key];
  return value.is_null() && defaults_.contains(key) ? defaults_[key] : value;
}

bool Config::flag(std::string_view key) const { return or_default(key).boolean(false); }

int64_t Config::count(std::string_view key, int64_t most) const {
  return checked_count(key, or_default(key).integer(), most);
}

double Config::rate(std::string_view key) const {
  const double value = or_default(key).number(0);
  if (!(value >= 0 && value <= 1))
    fail(ErrorKind::Value, "the config's {} must be from 0 to 1, not {}", key, value);
  return value;
}

double Config::positive(std::string_view key) const {
  return checked_above(key, or_default(key).number(), 0);
}

Activation Config::activation(std::string_view key) const {
  return activation_named(or_default(key));
}

std::optional<int64_t> Config::optional_count(std::string_view key, int64_t most) const {
  if ((*this)[key].is_null()) return {};
  return count(key, most);
}

std::optional<int64_t> Config::token(std::string_view key) const {
  if ((*this)[key].is_null()) return {};
  const int64_t id = (*this)[key].integer();
  const int64_t size = count("vocab_size", kMostRows);
  if (id < -size || id >= size)
    fail(ErrorKind::Value, "the config's {} is {}, but its vocab_size is {}", key, id, size);
  return id;
}

int64_t Config::quotient(std::string_view key, std::string_view unit) const {
  const int64_t value = count(key, kMostFeatures);
  const int64_t divisor = count(unit, kMostHeads);
  if (value % divisor != 0) {
    fail(ErrorKind::Value, "the config's {}, {}, must be a multiple of its {}, {}", key, value,
         unit, divisor);
  }
  return value / divisor;
}

void Config::require(std::initializer_list<std::string_view> keys, std::string_view value) const {
  for (const std::string_view key : keys) {
    value == "null" ? json_[key].allow_only({}) : json_[key].allow_only({value});
  }
}

}  // namespace wick::models
