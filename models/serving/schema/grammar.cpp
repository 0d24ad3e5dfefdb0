#include "models/serving/schema/grammar.hpp"

#include <wick/json.hpp>

#include <algorithm>
#include <map>

#include "models/serving/schema/conjunction.hpp"
#include "models/serving/schema/document.hpp"

namespace wick::models::schema {
namespace {

using std::int32_t;

/// A schema with `properties` or `items` and no `type` allows a string too, but nobody means that.
Types implied_types(const Conjunction& alternative) {
  Types types = 0;
  for (const Subschema* part : alternative.parts) {
    if (part->lists_properties) types |= kObject;
    if (part->items != nullptr || !part->prefix_items.empty()) types |= kArray;
  }
  return types == 0 ? kAnyType : types;
}

/// Makes a choice for each conjunction of subschemas that some value must match.
class GrammarBuilder {
 public:
  explicit GrammarBuilder(std::string_view json) : subschemas_(read_document(json, budget_)) {}

  Grammar build() && {
    for (const Subschema& schema : subschemas_) require_disjoint_branches(schema, budget_);
    sources_.emplace_back();
    grammar_.choices.emplace_back();
    choice_for({{&subschemas_.front()}});
    // This is a queue, so that nesting and recursion take no stack.
    for (ChoiceId id = Grammar::kRoot; id < std::ssize(sources_); ++id) {
      for (const Conjunction& alternative : sources_[id].alternatives(budget_))
        add_rules(id, alternative);
    }
    find_depths();
    if (grammar_.choices[Grammar::kRoot].depth == kInfinite) refuse_as_unsatisfiable();
    return std::move(grammar_);
  }

 private:
  ChoiceId choice_for(const Conjunction& conjunction) {
    budget_.spend(64 + 8 * conjunction.parts.size() * conjunction.parts.size());
    const auto [known, is_new] = ids_.try_emplace(conjunction.parts, sources_.size());
    if (is_new) {
      sources_.push_back(conjunction);
      grammar_.choices.emplace_back();
    }
    return known->second;
  }

  void add_rules(ChoiceId id, const Conjunction& alternative) {
    const auto add = [&](auto rule) {
      budget_.spend(200);
      grammar_.choices[id].rules.push_back(static_cast<int32_t>(grammar_.rules.size()));
      grammar_.rules.push_back({std::move(rule)});
    };
    if (auto values = alternative.values(Verdict::Valid, budget_)) {
      if (!values->empty()) add(LiteralRule{std::move(*values)});
      return;
    }
    const Limits limits = alternative.limits();
    const Types types = limits.types == kAnyType ? implied_types(alternative) : limits.types;
    const auto has = [&](Types type) { return (types & type) != 0; };
    if (has(kNull)) add(LiteralRule{{"null"}});
    if (has(kBoolean)) add(LiteralRule{{"false", "true"}});
    if (has(kInteger)) {
      if (NumberRule rule(limits, budget_); !rule.is_empty()) add(std::move(rule));
    }
    if (has(kString)) {
      // A model that is denied the character it wants would otherwise take the backslash, and then
      // spend its tokens on escapes of plain letters.
      const std::shared_ptr<const CharDfa> dfa = automaton_of(alternative);
      const auto escapes =
          dfa == any_text_ ? StringRule::Escapes::Any : StringRule::Escapes::Needed;
      if (StringRule rule(dfa, limits.characters, escapes, budget_); !rule.is_empty())
        add(std::move(rule));
    }
    if (has(kArray) && limits.items.min <= limits.items.max)
      add(array_rule(alternative, limits.items));
    if (has(kObject) && limits.properties.min <= limits.properties.max)
      add(object_rule(alternative, limits.properties));
  }

  std::shared_ptr<const CharDfa> automaton_of(const Conjunction& alternative) {
    std::shared_ptr<const CharDfa> all = any_text_;
    for (const Subschema* part : alternative.parts) {
      for (const std::shared_ptr<const CharDfa>& own : {part->pattern, part->format}) {
        if (!own) continue;
        all = all == any_text_ ? own : std::make_shared<CharDfa>(all->intersection(*own, budget_));
      }
    }
    return all;
  }

  ArrayRule array_rule(const Conjunction& alternative, Counts length) {
    std::size_t prefix = 0;
    for (const Subschema* part : alternative.parts)
      prefix = std::max(prefix, part->prefix_items.size());
    ArrayRule rule{{}, length};
    for (std::size_t i = 0; i <= prefix; ++i)
      rule.items.push_back(choice_for(alternative.of_item(i)));
    return rule;
  }

  ObjectRule object_rule(const Conjunction& alternative, Counts size) {
    std::vector<std::string> names;
    std::map<std::string, bool> is_required;
    const auto list = [&](const std::string& name, bool required) {
      budget_.spend((32 + name.size()) * alternative.parts.size());
      if (!is_required.contains(name)) names.push_back(name);
      is_required[name] |= required;
    };
    Conjunction key;
    for (const Subschema* part : alternative.parts) {
      for (const std::string& name : part->property_order) list(name, false);
      key.add(part->property_names);
    }
    for (const Subschema* part : alternative.parts) {
      for (const std::string& name : part->required) list(name, true);
      if (part->discriminator) list(*part->discriminator, true);
    }

    ObjectRule rule{{}, Grammar::kNothing, Grammar::kNothing, size};
    for (const std::string& name : names) {
      const bool is_allowed = std::ranges::all_of(key.parts, [&](const Subschema* part) {
        return validate(string_value(name), *part, budget_) == Verdict::Valid;
      });
      const ChoiceId value =
          is_allowed ? choice_for(alternative.of_property(name)) : Grammar::kNothing;
      rule.properties.push_back({json_string(name), value, is_required[name]});
    }
    int32_t required = 0;
    for (std::size_t i = names.size(); i > 0; --i) {
      if (rule.properties[i - 1].is_required) ++required;
      rule.properties[i - 1].required_from_here = required;
    }
    allow_other_properties(rule, alternative, std::move(key), names);
    return rule;
  }

  void allow_other_properties(ObjectRule& rule, const Conjunction& alternative, Conjunction key,
                              const std::vector<std::string>& names) {
    Conjunction value;
    bool lists_properties = false;
    for (const Subschema* part : alternative.parts) {
      value.add(part->additional_properties);
      lists_properties |= part->lists_properties;
    }
    // A schema that lists properties, and says nothing of others, seldom wants a model to invent
    // any.
    const bool needs_others = rule.size.min > std::ssize(names);
    if ((lists_properties && value.parts.empty() && !needs_others) || value.limits().types == 0)
      return;
    // Other keys may repeat, so only one of them is sure to count.
    if (rule.size.min > std::ssize(names) + 1) {
      const auto part =
          std::ranges::find(alternative.parts, rule.size.min,
                            [](const Subschema* own) { return own->limits.properties.min; });
      fail(ErrorKind::Value,
           "json_schema: {}/minProperties is not supported above 1 more than the listed properties",
           (*part)->place);
    }
    key.add(key_other_than(names));
    rule.other_key = choice_for(key);
    rule.other_value = choice_for(value);
  }

  const Subschema* key_other_than(const std::vector<std::string>& names) {
    const Subschema*& known = other_keys_[names];
    if (known == nullptr) {
      Subschema& key = subschemas_.emplace_back();
      key.limits.types = kString;
      if (!names.empty())
        key.pattern = std::make_shared<CharDfa>(CharDfa::one_of(names, budget_).complement());
      known = &key;
    }
    return known;
  }

  /// Whether a rule has a value whose members are all known to be possible.
  bool is_possible(const Rule& rule) {
    const auto is_known = [&](ChoiceId id) { return grammar_.choices[id].depth != kInfinite; };
    if (const auto* array = std::get_if<ArrayRule>(&rule.kind)) {
      budget_.spend(array->items.size());
      const auto needed = std::min<std::size_t>(array->length.min, array->items.size());
      return std::ranges::all_of(std::span(array->items).first(needed), is_known);
    }
    const auto* object = std::get_if<ObjectRule>(&rule.kind);
    if (object == nullptr) return true;
    budget_.spend(object->properties.size());
    int32_t most = is_known(object->other_key) && is_known(object->other_value) ? 1 : 0;
    for (const ObjectRule::Property& property : object->properties) {
      if (is_known(property.value)) ++most;
      if (property.is_required && !is_known(property.value)) return false;
      if (property.required_from_here > object->size.max) return false;
    }
    return most >= object->size.min;
  }

  /// Finds the least fixed point, one level of nesting at a time.
  void find_depths() {
    for (int32_t depth = 1; depth <= kMaxNesting; ++depth) {
      for (Rule& rule : grammar_.rules) {
        if (rule.depth == kInfinite && is_possible(rule)) rule.depth = depth;
      }
      for (Choice& choice : grammar_.choices) {
        for (const int32_t rule : choice.rules)
          choice.depth = std::min(choice.depth, grammar_.rules[rule].depth);
      }
    }
  }

  /// The choice of a member that the choice's only rule needs and that is impossible, if any.
  [[nodiscard]] ChoiceId impossible_member(ChoiceId id) const {
    const std::vector<int32_t>& rules = grammar_.choices[id].rules;
    if (rules.size() != 1) return Grammar::kNothing;
    std::vector<ChoiceId> needed;
    if (const auto* array = std::get_if<ArrayRule>(&grammar_.rules[rules[0]].kind)) {
      needed = array->items;
      needed.resize(std::min<std::size_t>(array->length.min, needed.size()));
    } else {
      for (const auto& property : std::get<ObjectRule>(grammar_.rules[rules[0]].kind).properties) {
        if (property.is_required) needed.push_back(property.value);
      }
    }
    for (const ChoiceId member : needed) {
      if (grammar_.choices[member].depth == kInfinite) return member;
    }
    return Grammar::kNothing;
  }

  [[noreturn]] void refuse_as_unsatisfiable() const {
    ChoiceId cause = Grammar::kRoot;
    for (int32_t level = 0; level < kMaxNesting; ++level) {
      const ChoiceId member = impossible_member(cause);
      if (member == Grammar::kNothing) {
        fail(ErrorKind::Value, "json_schema: no value that Wick can write matches {}",
             sources_[cause].parts[0]->place);
      }
      cause = member;
    }
    fail(ErrorKind::Value, "json_schema: {} requires values to nest for ever, or over {} deep",
         sources_[cause].parts[0]->place, kMaxNesting);
  }

  Budget budget_;
  std::deque<Subschema> subschemas_;
  std::shared_ptr<const CharDfa> any_text_ = std::make_shared<CharDfa>(CharDfa::any_text());
  std::map<std::vector<std::string>, const Subschema*> other_keys_;
  std::map<std::vector<const Subschema*>, ChoiceId> ids_;
  /// The conjunction of each choice.
  std::deque<Conjunction> sources_;
  Grammar grammar_;
};

}  // namespace

bool LiteralRule::advance(Frame& frame, unsigned char byte) const {
  const std::string_view matched = std::string_view(texts[frame.index]).substr(0, frame.count);
  const auto is_before = [&](const std::string& other) {
    return other.starts_with(matched) && (other.size() == matched.size() ||
                                          static_cast<unsigned char>(other[frame.count]) < byte);
  };
  const auto found = std::partition_point(texts.begin() + frame.index, texts.end(), is_before);
  if (found == texts.end() || !found->starts_with(matched) ||
      static_cast<unsigned char>((*found)[frame.count]) != byte)
    return false;
  frame.index = static_cast<int32_t>(found - texts.begin());
  ++frame.count;
  return true;
}

bool LiteralRule::may_end(const Frame& frame) const {
  return std::ssize(texts[frame.index]) == frame.count;
}

ChoiceId ArrayRule::item(int32_t index) const {
  return items[std::min<std::size_t>(index, items.size() - 1)];
}

Grammar Grammar::from_schema(std::string_view json) { return GrammarBuilder(json).build(); }

}  // namespace wick::models::schema
