#include "models/serving/schema/validation.hpp"

#include <algorithm>
#include <cmath>

#include "models/tokenizer/utf8.hpp"

namespace wick::models::schema {
namespace {

Verdict verdict_of(bool is_valid) { return is_valid ? Verdict::Valid : Verdict::Invalid; }

Verdict check_number(double number, const Limits& limits) {
  if (number < limits.minimum || number > limits.maximum) return Verdict::Invalid;
  if (limits.multiple_of == 0) return Verdict::Valid;
  if (std::abs(number) >= 0x1p53) return Verdict::Disputed;
  return verdict_of(std::fmod(number, static_cast<double>(limits.multiple_of)) == 0);
}

Verdict check_string(std::string_view string, const Subschema& schema) {
  if (!schema.limits.characters.has(count_characters(string))) return Verdict::Invalid;
  if (schema.pattern && !schema.pattern->accepts(string)) {
    // The dialects of regular expressions agree only on printable ASCII.
    const bool is_plain = std::ranges::all_of(string, [](char c) { return c >= ' ' && c <= '~'; });
    return is_plain ? Verdict::Invalid : Verdict::Disputed;
  }
  return !schema.format || schema.format->accepts(string) ? Verdict::Valid : Verdict::Disputed;
}

class Validator {
 public:
  explicit Validator(Budget& budget) : budget_(budget) {}

  Verdict check(const Json& value, const Subschema* schema) {
    if (schema == nullptr) return Verdict::Valid;
    if (++depth_ > kMaxDepth)
      fail(ErrorKind::Value, "json_schema: a value for {} is nested too deeply", schema->place);
    Verdict verdict = check_own_keywords(value, *schema);
    if (verdict != Verdict::Invalid) verdict = std::min(verdict, check_branches(value, *schema));
    --depth_;
    return verdict;
  }

  Verdict check_own_keywords(const Json& value, const Subschema& schema) {
    budget_.spend(16);
    if ((type_of(value) & schema.limits.types) == 0) return Verdict::Invalid;
    if (schema.values) {
      const std::string written = canonical_text(value);
      budget_.spend(32 + 8 * written.size());
      if (!schema.values->contains(written)) return Verdict::Invalid;
    }
    if (value.is_number()) return check_number(value.number(), schema.limits);
    if (value.is_string()) {
      budget_.spend(value.view().size());
      return check_string(value.view(), schema);
    }
    if (value.is_object()) return check_object(value, schema);
    if (!value.is_array()) return Verdict::Valid;
    budget_.spend(8 * value.size());
    Verdict verdict = verdict_of(schema.limits.items.has(value.size()));
    for (std::size_t i = 0; i < value.size(); ++i)
      verdict = std::min(verdict, check(value.at(i), schema.of_item(i)));
    return verdict;
  }

 private:
  /// This bounds the stack, of which a level takes about 1 KB.
  static constexpr int kMaxDepth = 64;

  Verdict check_object(const Json& object, const Subschema& schema) {
    budget_.spend(16 * (object.size() + schema.required.size()));
    for (const std::string& name : schema.required) {
      if (!object.contains(name)) return Verdict::Invalid;
    }
    Verdict verdict = Verdict::Valid;
    std::size_t count = 0;
    object.each_member([&](const std::string& name, const Json& member) {
      ++count;
      budget_.spend(name.size());
      verdict = std::min(verdict, check(member, schema.of_property(name)));
      if (schema.property_names != nullptr)
        verdict = std::min(verdict, check(string_value(name), schema.property_names));
    });
    return std::min(verdict, verdict_of(schema.limits.properties.has(count)));
  }

  Verdict check_branches(const Json& value, const Subschema& schema) {
    Verdict any = verdict_of(schema.any_of.empty());
    for (const Subschema* branch : schema.any_of) {
      if (any != Verdict::Valid) any = std::max(any, check(value, branch));
    }
    Verdict verdict = any;
    for (const Subschema* part : schema.all_of) verdict = std::min(verdict, check(value, part));
    if (schema.one_of.empty()) return verdict;
    int valid = 0;
    bool is_disputed = false;
    for (const Subschema* branch : schema.one_of) {
      const Verdict own = check(value, branch);
      if (own == Verdict::Valid) ++valid;
      if (own == Verdict::Disputed) is_disputed = true;
    }
    return std::min(verdict, is_disputed && valid < 2 ? Verdict::Disputed : verdict_of(valid == 1));
  }

  Budget& budget_;
  int depth_ = 0;
};

}  // namespace

Verdict validate(const Json& value, const Subschema& schema, Budget& budget) {
  return Validator(budget).check(value, &schema);
}

Verdict validate_own_keywords(const Json& value, const Subschema& schema, Budget& budget) {
  return Validator(budget).check_own_keywords(value, schema);
}

}  // namespace wick::models::schema
