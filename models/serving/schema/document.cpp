#include "models/serving/schema/document.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "models/serving/schema/regex.hpp"
#include "models/serving/schema/string_formats.hpp"
#include "models/tokenizer/text_pattern.hpp"

namespace wick::models::schema {
namespace {

constexpr std::size_t kMaxSchemaBytes = 1 << 20;
/// The longest chain of $ref, allOf, anyOf and oneOf at one value. It bounds recursion.
constexpr int kMaxChain = 32;

/// The keywords that restrict a value and are not enforced. The specification makes any keyword
/// that it does not define an annotation.
constexpr auto kUnsupportedKeywords = std::to_array<std::string_view>(
    {"$dynamicRef", "$recursiveRef", "contains", "dependencies", "dependentRequired",
     "dependentSchemas", "if", "patternProperties", "unevaluatedItems", "unevaluatedProperties"});

/// A value in the schema, with its JSON pointer.
struct Located {
  [[nodiscard]] Located operator[](std::string_view key) const {
    return {json[key], place + '/' + replace_all(replace_all(key, "~", "~0"), "/", "~1")};
  }
  [[nodiscard]] Located at(std::size_t index) const {
    return {json.at(index), text("{}/{}", place, index)};
  }
  [[noreturn]] void refuse(std::string_view problem) const {
    fail(ErrorKind::Value, "json_schema: {} {}", place, problem);
  }
  const Located& expect(Types types, std::string_view what) const {
    if ((type_of(json) & types) == 0) refuse(text("must be {}", what));
    return *this;
  }
  [[nodiscard]] std::string_view string() const { return expect(kString, "a string").json.view(); }
  [[nodiscard]] std::size_t length() const { return expect(kArray, "a list").json.size(); }
  [[nodiscard]] double number() const {
    return expect(kInteger | kFraction, "a number").json.number();
  }
  [[nodiscard]] bool is(bool truth) const {
    return type_of(json) == kBoolean && json.boolean() == truth;
  }

  Json json;
  std::string place;
};

Types read_types(const Located& type) {
  constexpr auto kNames =
      std::to_array<std::pair<std::string_view, Types>>({{"null", kNull},
                                                         {"boolean", kBoolean},
                                                         {"integer", kInteger},
                                                         {"number", kInteger | kFraction},
                                                         {"string", kString},
                                                         {"array", kArray},
                                                         {"object", kObject}});
  const auto named = [&](const Located& name) {
    for (const auto& [known, types] : kNames) {
      if (known == name.string()) return types;
    }
    name.refuse(text("is {}, which is no type", name.json.dump()));
  };
  if (!type.json.is_array()) return named(type);
  Types types = 0;
  for (std::size_t i = 0; i < type.length(); ++i) types |= named(type.at(i));
  return types;
}

Counts read_counts(const Located& schema, std::string_view noun) {
  const auto count = [&](const std::string& key, std::int32_t otherwise) {
    if (!schema.json.contains(key)) return otherwise;
    const Located value = schema[key];
    if (type_of(value.json) != kInteger || value.number() < 0)
      value.refuse("must be a whole number, 0 or more");
    return static_cast<std::int32_t>(std::min<double>(value.number(), kInfinite));
  };
  return {count(text("min{}", noun), 0), count(text("max{}", noun), kInfinite)};
}

/// `inwards` is +inf for the lower bound, and -inf for the upper.
double read_bound(const Located& schema, const char* key, const char* exclusive_key,
                  double inwards) {
  double tightest = -inwards;
  const auto narrow = [&](const Located& bound, bool is_exclusive) {
    double value = bound.number();
    // A whole number this large may have been rounded outwards.
    if (std::abs(value) >= 0x1p53) value = std::nextafter(value, inwards);
    if (is_exclusive) value = std::nextafter(value, inwards);
    tightest = inwards > 0 ? std::max(tightest, value) : std::min(tightest, value);
  };
  // In draft 4 and OpenAPI 3.0, the exclusive keyword is a flag on the other.
  const Located exclusive = schema[exclusive_key];
  if (schema.json.contains(key)) narrow(schema[key], exclusive.is(true));
  if (schema.json.contains(exclusive_key) && type_of(exclusive.json) != kBoolean)
    narrow(exclusive, true);
  return tightest;
}

Limits read_limits(const Located& schema) {
  Limits limits;
  if (schema.json.contains("type")) limits.types = read_types(schema["type"]);
  if (schema.json.contains("not")) {
    // zod writes {"not": {}} for a value that is absent.
    const Located opposite = schema["not"];
    if (!opposite.is(true) && !(opposite.json.is_object() && opposite.json.size() == 0))
      opposite.refuse("is not supported, unless it is {}");
    limits.types = 0;
  }
  constexpr double kUp = std::numeric_limits<double>::infinity();
  limits.minimum = read_bound(schema, "minimum", "exclusiveMinimum", kUp);
  limits.maximum = read_bound(schema, "maximum", "exclusiveMaximum", -kUp);
  if (schema.json.contains("multipleOf")) {
    // Validators divide in floating point, and so disagree on whether 0.07 is a multiple of 0.01.
    const Located step = schema["multipleOf"];
    if (type_of(step.json) != kInteger || step.number() < 1 || step.number() >= 0x1p53)
      step.refuse("is not supported, unless it is a whole number from 1 to 2^53 - 1");
    limits.multiple_of = static_cast<std::int64_t>(step.number());
  }
  limits.characters = read_counts(schema, "Length");
  limits.items = read_counts(schema, "Items");
  limits.properties = read_counts(schema, "Properties");
  return limits;
}

void read_values(const Located& schema, Subschema& result) {
  if (schema.json.contains("enum")) {
    result.values.emplace();
    for (const Json& value : schema["enum"].expect(kArray, "a list").json.items())
      result.values->emplace(canonical_text(value), value);
  }
  if (!schema.json.contains("const")) return;
  const std::string only = canonical_text(schema.json["const"]);
  const bool is_allowed = !result.values || result.values->contains(only);
  result.values.emplace();
  if (is_allowed) result.values->emplace(only, schema.json["const"]);
}

std::string percent_decoded(std::string_view fragment) {
  std::string decoded;
  for (std::size_t i = 0; i < fragment.size(); ++i) {
    auto byte = static_cast<unsigned char>(fragment[i]);
    if (byte == '%' && i + 2 < fragment.size()) {
      const char* const digits = &fragment[i + 1];
      unsigned char escaped = 0;
      if (std::from_chars(digits, digits + 2, escaped, 16).ptr == digits + 2) {
        byte = escaped;
        i += 2;
      }
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

class DocumentReader {
 public:
  DocumentReader(const Json& root, Budget& budget) : root_{root, "#"}, budget_(budget) {}

  std::deque<Subschema> read() && {
    subschema(root_);
    // This is a queue, so that nesting and references take no stack.
    for (std::size_t i = 0; i < sources_.size(); ++i) read_keywords(sources_[i], all_[i]);
    if (has_reference_ && nested_id_) nested_id_->refuse("is not supported together with $ref");
    for (const Subschema& schema : all_) chain_from(schema, 0);
    return std::move(all_);
  }

 private:
  static constexpr int kBeingMeasured = -1;

  const Subschema* subschema(const Located& source) {
    budget_.spend(500 + 4 * source.place.size());
    const Subschema*& known = by_place_[source.place];
    if (known == nullptr) {
      sources_.push_back(source.expect(kObject | kBoolean, "a schema: an object, true or false"));
      all_.emplace_back().place = source.place;
      known = &all_.back();
    }
    return known;
  }

  const Subschema* subschema_if_any(const Located& schema, const char* key) {
    return schema.json.contains(key) ? subschema(schema[key]) : nullptr;
  }

  std::vector<const Subschema*> subschemas(const Located& schema, const char* key) {
    std::vector<const Subschema*> list;
    if (!schema.json.contains(key)) return list;
    const Located items = schema[key];
    for (std::size_t i = 0; i < items.length(); ++i) list.push_back(subschema(items.at(i)));
    return list;
  }

  Located resolve(const Located& reference) {
    const std::string pointer = percent_decoded(reference.string());
    if (pointer != "#" && !pointer.starts_with("#/"))
      reference.refuse(
          text(R"(is {}, but it must be "#" or start with "#/")", reference.json.dump()));
    Located target = root_;
    for (std::string_view rest = std::string_view(pointer).substr(1); !rest.empty();) {
      const std::string_view step = rest.substr(1, rest.find('/', 1) - 1);
      rest.remove_prefix(step.size() + 1);
      const std::string key = replace_all(replace_all(step, "~1", "/"), "~0", "~");
      std::size_t index = SIZE_MAX;
      std::from_chars(key.data(), key.data() + key.size(), index);
      if (target.json.is_object() && target.json.contains(key)) {
        target = target[key];
      } else if (target.json.is_array() && index < target.json.size() && key == text("{}", index)) {
        target = target.at(index);
      } else {
        reference.refuse(text("is {}, which the schema does not have", reference.json.dump()));
      }
      note_id(target);
    }
    has_reference_ = true;
    return target;
  }

  /// An $id below the root changes what the references inside it mean.
  void note_id(const Located& schema) {
    if (schema.place == "#" || !schema.json.is_object()) return;
    const Json id = schema.json["$id"];
    if (id.is_string() && !id.view().starts_with('#')) nested_id_ = schema["$id"];
  }

  std::shared_ptr<const CharDfa> automaton(std::string_view pattern, const std::string& place) {
    std::shared_ptr<const CharDfa>& known = automata_[std::string(pattern)];
    if (!known) known = std::make_shared<CharDfa>(compile_regex(pattern, place, budget_));
    return known;
  }

  void read_keywords(const Located& schema, Subschema& result) {
    if (schema.is(false)) result.limits.types = 0;
    if (!schema.json.is_object()) return;
    for (const std::string_view key : kUnsupportedKeywords) {
      if (schema.json.contains(key)) schema[key].refuse("is not supported");
    }
    note_id(schema);
    result.limits = read_limits(schema);
    read_values(schema, result);
    if (result.values) {
      for (const auto& value : *result.values) budget_.spend(32 + 8 * value.first.size());
    }
    read_string_keywords(schema, result);
    read_array_keywords(schema, result);
    read_object_keywords(schema, result);
    result.all_of = subschemas(schema, "allOf");
    result.any_of = subschemas(schema, "anyOf");
    result.one_of = subschemas(schema, "oneOf");
    for (const char* key : {"anyOf", "oneOf"}) {
      if (schema.json.contains(key) && schema[key].length() == 0) schema[key].refuse("is empty");
    }
    if (schema.json.contains("$ref"))
      result.all_of.insert(result.all_of.begin(), subschema(resolve(schema["$ref"])));
  }

  void read_string_keywords(const Located& schema, Subschema& result) {
    if (schema.json.contains("pattern"))
      result.pattern = automaton(schema["pattern"].string(), schema["pattern"].place);
    if (!schema.json.contains("format")) return;
    const Located format = schema["format"];
    if (const std::optional<std::string> pattern = pattern_of_format(format.string()))
      result.format = automaton(*pattern, format.place);
    for (const char* name : {"regex", "uri-template", "relative-json-pointer"}) {
      if (format.string() == name) format.refuse(text("is \"{}\", which is not supported", name));
    }
  }

  void read_array_keywords(const Located& schema, Subschema& result) {
    if (schema.json.contains("uniqueItems") && !schema["uniqueItems"].is(false))
      schema["uniqueItems"].refuse("is not supported");
    // Before draft 2020-12, a tuple was a list under "items".
    const bool is_old_tuple = schema.json["items"].is_array();
    if (is_old_tuple && schema.json.contains("prefixItems"))
      schema["items"].refuse("must not be a list beside prefixItems");
    result.prefix_items = subschemas(schema, is_old_tuple ? "items" : "prefixItems");
    result.items = subschema_if_any(schema, is_old_tuple ? "additionalItems" : "items");
  }

  void read_object_keywords(const Located& schema, Subschema& result) {
    result.lists_properties = schema.json.contains("properties");
    if (result.lists_properties) {
      const Located properties = schema["properties"].expect(kObject, "an object");
      properties.json.each_member_as_written([&](std::string_view name, const Json& /*value*/) {
        if (result.properties.emplace(name, subschema(properties[name])).second)
          result.property_order.emplace_back(name);
      });
    }
    if (schema.json.contains("required")) {
      const Located required = schema["required"];
      for (std::size_t i = 0; i < required.length(); ++i) {
        budget_.spend(required.place.size());
        result.required.emplace_back(required.at(i).string());
      }
    }
    result.additional_properties = subschema_if_any(schema, "additionalProperties");
    result.property_names = subschema_if_any(schema, "propertyNames");
    const Json discriminator = schema.json["discriminator"];
    if (discriminator.is_object() && discriminator["propertyName"].is_string())
      result.discriminator = discriminator["propertyName"].string();
  }

  /// Returns the length of the longest chain that starts at `schema`, after `before` links.
  int chain_from(const Subschema& schema, int before) {
    const auto [known, is_new] = chains_.try_emplace(&schema, kBeingMeasured);
    if (!is_new && known->second == kBeingMeasured) {
      fail(ErrorKind::Value, "json_schema: {} refers to itself, with no array or object between",
           schema.place);
    }
    if (before + std::max(known->second, 0) > kMaxChain) {
      fail(ErrorKind::Value,
           "json_schema: {} is in a chain of over {} of $ref, allOf, anyOf and oneOf", schema.place,
           kMaxChain);
    }
    if (!is_new) return known->second;
    int longest = 0;
    for (const auto* list : {&schema.all_of, &schema.any_of, &schema.one_of}) {
      for (const Subschema* next : *list)
        longest = std::max(longest, 1 + chain_from(*next, before + 1));
    }
    return known->second = longest;
  }

  Located root_;
  Budget& budget_;
  std::deque<Subschema> all_;
  std::deque<Located> sources_;
  std::map<std::string, const Subschema*> by_place_;
  std::map<std::string, std::shared_ptr<const CharDfa>> automata_;
  std::map<const Subschema*, int> chains_;
  bool has_reference_ = false;
  std::optional<Located> nested_id_;
};

Json parse_schema_text(std::string_view json) {
  if (json.size() > kMaxSchemaBytes) {
    fail(ErrorKind::Value, "json_schema has {} bytes, and the limit is {}", json.size(),
         kMaxSchemaBytes);
  }
  try {
    return Json::parse(json, "json_schema");
  } catch (const Error& error) {
    // The text is the caller's argument, and not one of the model's files.
    if (error.kind() != ErrorKind::Format) throw;
    throw Error(ErrorKind::Value, error.what());
  }
}

}  // namespace

std::deque<Subschema> read_document(std::string_view json, Budget& budget) {
  return DocumentReader(parse_schema_text(json), budget).read();
}

}  // namespace wick::models::schema
