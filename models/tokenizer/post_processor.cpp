#include "models/tokenizer/post_processor.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.hpp"

namespace wick::models {
namespace {

using Part = PostProcessor::Part;
using Kind = Part::Kind;
using Template = PostProcessor::Template;
/// The template for a single text, and the one for a pair.
using Templates = std::pair<Template, Template>;

constexpr std::size_t kMostParts = 4096;

Template read_template(const Json& items, const Json& special_tokens, bool is_pair) {
  if (!items.is_array()) items.refuse("but it must be a list");
  Template parts;
  for (const Json& item : items.items()) {
    if (item.contains("Sequence")) {
      const Json id = item["Sequence"]["id"];
      const auto kind = read_choice<Kind>(id, {{"A", Kind::First}, {"B", Kind::Second}});
      if (kind == Kind::Second && !is_pair) id.refuse("but one text has no second part");
      parts.push_back({kind, read_id(item["Sequence"]["type_id"])});
    } else {
      const Json token = item["SpecialToken"];
      const Json ids = special_tokens[token["id"].view()]["ids"];
      if (!ids.is_array()) ids.refuse("but it must be a list");
      for (const Json& id : ids.items())
        parts.push_back({Kind::Special, read_id(token["type_id"]), read_id(id)});
    }
    if (parts.size() > kMostParts) items.refuse(text("but the limit is {} parts", kMostParts));
  }
  return parts;
}

Templates template_processing(const Json& step) {
  return {read_template(step["single"], step["special_tokens"], false),
          read_template(step["pair"], step["special_tokens"], true)};
}

/// Reads a special token that is written as [token, id].
Part special(const Json& token, TokenId type_id) {
  return {Kind::Special, type_id, read_id(token.at(1))};
}

Templates bert_processing(const Json& step) {
  const Part cls = special(step["cls"], 0);
  const Part sep = special(step["sep"], 0);
  return {{cls, {Kind::First, 0}, sep},
          {cls, {Kind::First, 0}, sep, {Kind::Second, 1}, special(step["sep"], 1)}};
}

Templates roberta_processing(const Json& step) {
  const Part cls = special(step["cls"], 0);
  const Part sep = special(step["sep"], 0);
  return {{cls, {Kind::First, 0}, sep}, {cls, {Kind::First, 0}, sep, sep, {Kind::Second, 0}, sep}};
}

}  // namespace

PostProcessor::PostProcessor(const Json& settings)
    : single_{{Kind::First, 0}}, pair_{{Kind::First, 0}, {Kind::Second, 1}} {
  bool has_template = false;
  for (const Json& step : read_steps(settings, "processors")) {
    const auto read = read_choice<Templates (*)(const Json&)>(
        step["type"], {{"TemplateProcessing", template_processing},
                       {"BertProcessing", bert_processing},
                       {"RobertaProcessing", roberta_processing},
                       {"ByteLevel", nullptr}});
    if ((read == nullptr || read == roberta_processing) && step["trim_offsets"].boolean(true))
      trims_.push_back({step["add_prefix_space"].boolean(true)});
    // ByteLevel changes only offsets.
    if (read == nullptr) continue;
    if (std::exchange(has_template, true))
      step["type"].refuse("but Wick supports only one step that adds special tokens");
    std::tie(single_, pair_) = read(step);
  }
}

std::int64_t PostProcessor::special_count(bool is_pair) const {
  return std::ranges::count(is_pair ? pair_ : single_, Kind::Special, &Part::kind);
}

Encoding PostProcessor::operator()(const Sequences& sequences, bool add_special_tokens) const {
  Encoding encoding;
  std::vector<std::int64_t>& ids = encoding.input_ids;
  for (const Part& part : sequences.second ? pair_ : single_) {
    if (part.kind != Kind::Special) {
      const auto& tokens = part.kind == Kind::First ? sequences.first : *sequences.second;
      ids.insert(ids.end(), tokens.begin(), tokens.end());
    } else if (add_special_tokens) {
      ids.push_back(part.id);
    }
    encoding.token_type_ids.resize(ids.size(), part.type_id);
  }
  encoding.attention_mask.assign(ids.size(), 1);
  return encoding;
}

std::vector<std::int64_t> PostProcessor::add_missing(std::vector<std::int64_t> ids) const {
  // The text loses the special tokens at its ends, and the template then puts them all back.
  const auto matches = [](const Part& part, std::int64_t id) {
    return part.kind == Kind::Special && part.id == id;
  };
  ids.erase(ids.begin(), std::ranges::mismatch(single_, ids, matches).in2);
  const auto end =
      std::mismatch(single_.rbegin(), single_.rend(), ids.rbegin(), ids.rend(), matches);
  ids.erase(end.second.base(), ids.end());
  return (*this)({std::move(ids), std::nullopt}, true).input_ids;
}

}  // namespace wick::models
