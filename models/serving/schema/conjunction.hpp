// Rewrites $ref, allOf, anyOf and oneOf into disjunctive normal form.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/serving/schema/validation.hpp"

namespace wick::models::schema {

/// Subschemas that one value must all match. With none, it may be any JSON.
struct Conjunction {
  /// Ignores null, and a part that it already has.
  void add(const Subschema* part);

  /// Returns the ways to choose a branch of each anyOf and oneOf. In each of them only the parts'
  /// own keywords count, and those are all that the functions below look at.
  [[nodiscard]] std::vector<Conjunction> alternatives(Budget& budget) const;

  [[nodiscard]] Limits limits() const;
  [[nodiscard]] Conjunction of_property(std::string_view name) const;
  [[nodiscard]] Conjunction of_item(std::size_t index) const;
  /// If a part has `enum` or `const`, the texts of those values that get at least this verdict.
  [[nodiscard]] std::optional<std::vector<std::string>> values(Verdict least, Budget& budget) const;

  std::vector<const Subschema*> parts;
};

/// Refuses a oneOf unless no value can match two of its branches, which makes it an anyOf.
void require_disjoint_branches(const Subschema& schema, Budget& budget);

}  // namespace wick::models::schema
