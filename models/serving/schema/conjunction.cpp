#include "models/serving/schema/conjunction.hpp"

#include <algorithm>
#include <cmath>

namespace wick::models::schema {
namespace {

constexpr std::size_t kMaxAlternatives = 1024;

/// Replaces each conjunction with its ways of also matching `schema`.
void expand(std::vector<Conjunction>& all, const Subschema& schema, Budget& budget) {
  for (Conjunction& alternative : all) {
    budget.spend(16 + 2 * alternative.parts.size());
    alternative.add(&schema);
  }
  for (const Subschema* part : schema.all_of) expand(all, *part, budget);
  for (const auto* branches : {&schema.any_of, &schema.one_of}) {
    if (branches->empty()) continue;
    std::vector<Conjunction> chosen;
    for (const Subschema* branch : *branches) {
      std::vector<Conjunction> own = all;
      expand(own, *branch, budget);
      chosen.insert(chosen.end(), own.begin(), own.end());
      if (chosen.size() > kMaxAlternatives) {
        fail(ErrorKind::Value, "json_schema: {} has over {} alternatives", schema.place,
             kMaxAlternatives);
      }
    }
    all = std::move(chosen);
  }
}

bool may_match(const Conjunction& conjunction, int levels, Budget& budget);

bool may_match_array(const Conjunction& alternative, Counts items, int levels, Budget& budget) {
  // A tuple's tag is among its first items.
  constexpr std::int32_t kItemsCompared = 4;
  for (std::int32_t i = 0; i < std::min(items.min, kItemsCompared); ++i) {
    if (!may_match(alternative.of_item(i), levels - 1, budget)) return false;
  }
  return items.min <= items.max;
}

bool may_match_object(const Conjunction& alternative, int levels, Budget& budget) {
  for (const Subschema* part : alternative.parts) {
    for (const std::string& name : part->required) {
      budget.spend((16 + name.size()) * alternative.parts.size());
      if (!may_match(alternative.of_property(name), levels - 1, budget)) return false;
    }
  }
  return true;
}

/// Returns false only with a proof, for which it looks `levels` deep into arrays and objects.
bool may_match(const Conjunction& conjunction, int levels, Budget& budget) {
  if (levels == 0) return true;
  for (const Conjunction& alternative : conjunction.alternatives(budget)) {
    if (const auto values = alternative.values(Verdict::Disputed, budget)) {
      if (!values->empty()) return true;
      continue;
    }
    const Limits limits = alternative.limits();
    const auto has = [&](Types type) { return (limits.types & type) != 0; };
    if (has(kNull | kBoolean) || (has(kFraction) && limits.minimum <= limits.maximum) ||
        (has(kInteger) && std::ceil(limits.minimum) <= limits.maximum) ||
        (has(kString) && limits.characters.min <= limits.characters.max) ||
        (has(kArray) && may_match_array(alternative, limits.items, levels, budget)) ||
        (has(kObject) && may_match_object(alternative, levels, budget)))
      return true;
  }
  return false;
}

}  // namespace

void Conjunction::add(const Subschema* part) {
  if (part != nullptr && std::ranges::find(parts, part) == parts.end()) parts.push_back(part);
}

std::vector<Conjunction> Conjunction::alternatives(Budget& budget) const {
  std::vector<Conjunction> all(1);
  for (const Subschema* part : parts) expand(all, *part, budget);
  return all;
}

Limits Conjunction::limits() const {
  Limits all;
  for (const Subschema* part : parts) all.narrow(part->limits);
  return all;
}

Conjunction Conjunction::of_property(std::string_view name) const {
  Conjunction value;
  for (const Subschema* part : parts) value.add(part->of_property(name));
  return value;
}

Conjunction Conjunction::of_item(std::size_t index) const {
  Conjunction value;
  for (const Subschema* part : parts) value.add(part->of_item(index));
  return value;
}

std::optional<std::vector<std::string>> Conjunction::values(Verdict least, Budget& budget) const {
  const auto listing =
      std::ranges::find_if(parts, [](const Subschema* part) { return part->values.has_value(); });
  if (listing == parts.end()) return {};
  std::vector<std::string> kept;
  for (const auto& value : *(*listing)->values) {
    const auto passes = [&](const Subschema* part) {
      return validate_own_keywords(value.second, *part, budget) >= least;
    };
    if (std::ranges::all_of(parts, passes)) kept.push_back(value.first);
  }
  return kept;
}

void require_disjoint_branches(const Subschema& schema, Budget& budget) {
  constexpr int kLevels = 4;
  if (schema.one_of.size() < 2) return;
  Subschema shared = schema;
  shared.one_of.clear();
  if (schema.discriminator) shared.required.push_back(*schema.discriminator);
  for (std::size_t second = 1; second < schema.one_of.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      const Conjunction both{{&shared, schema.one_of[first], schema.one_of[second]}};
      if (!may_match(both, kLevels, budget)) continue;
      fail(ErrorKind::Value,
           "json_schema: a value may match both branch {} and branch {} of {}/oneOf: use anyOf, or "
           "give them different types, or a required property with different constants",
           first, second, schema.place);
    }
  }
}

}  // namespace wick::models::schema
