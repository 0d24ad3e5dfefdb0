// Format 2.0 takes the Metaspace and ByteLevel pre-tokenizers apart: a "piece_normalizer" rewrites
// the text, a Split cuts it, and the model says whether it is byte-level. It also names the syntax
// of each regular expression, and writes templates with bare ids.
#include "models/tokenizer/format_2.hpp"

#include <wick/json.hpp>

#include <span>

#include "base/text.hpp"
#include "models/tokenizer/pre_tokenizer.hpp"

namespace wick::models {
namespace {

/// Whether a pattern has an anchor or a word class, which fancy_regex and Oniguruma read
/// differently.
bool depends_on_syntax(std::string_view pattern) {
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::string_view rest = pattern.substr(i);
    if (rest[0] == '^' || rest[0] == '$') return true;
    if (rest[0] == '\\' && rest.substr(1, 1).find_first_of("wWbB<>") == 0) return true;
    if (rest[0] == '\\' || rest.starts_with("[^") || rest.starts_with("{^")) ++i;
  }
  return false;
}

std::string step_in_format_1(const Json& step) {
  JsonMembers members = members_of(step);
  if (const Json regex = step["pattern"]["Regex"]; regex.is_object()) {
    const bool is_fancy =
        read_choice<bool>(regex["syntax"], {{"oniguruma", false}, {"fancy_regex", true}});
    if (is_fancy && depends_on_syntax(regex["pattern"].view()))
      regex["pattern"].refuse("but Wick supports no anchor or word class in fancy_regex syntax");
    members["pattern"] = object_json({{"Regex", regex["pattern"].dump()}});
  }
  // Format 1.0 requires the members that these add.
  const std::string_view type = step["type"].view();
  if (type == "Split") members.insert({{"behavior", R"("Isolated")"}, {"invert", "false"}});
  return type == "ByteLevel" ? byte_level_json(true) : object_json(members);
}

Json stage_in_format_1(const Json& stage, std::string_view key) {
  std::vector<std::string> steps;
  for (const Json& step : read_steps(stage, key)) steps.push_back(step_in_format_1(step));
  return made_stage(sequence_json(key, steps));
}

bool is_plain_split(const Json& step, std::string_view behavior) {
  return step["type"].view() == "Split" && step["behavior"].string("Isolated") == behavior &&
         !step["invert"].boolean(false);
}

/// Adds the steps for a Metaspace piece normalizer, and takes the Split that belongs to it off
/// `rest`.
void add_metaspace(const Json& piece, std::span<const Json>& rest,
                   std::vector<std::string>& steps) {
  const std::string replacement = read_character(piece["replacement"]);
  const bool splits = !rest.empty() && is_plain_split(rest[0], "MergedWithNext") &&
                      rest[0]["pattern"]["String"].string("") == replacement;
  if (splits) rest = rest.subspan(1);
  const bool always =
      read_choice<bool>(piece["prepend"], {{"always", true}, {"first", false}, {"never", false}});
  if (read_choice<bool>(piece["whitespace_match"],
                        {{"only_space", false}, {"any_unicode", true}})) {
    if (!splits || !always) {
      piece["whitespace_match"].refuse(
          R"(which Wick supports only with a prepend of "always" and a Split at the replacement)");
    }
    steps.emplace_back(R"({"type": "WhitespaceSplit"})");
  }
  steps.push_back(
      text(R"({{"type": "Metaspace", "replacement": {}, "prepend_scheme": {}, "split": {}}})",
           json_string(replacement), piece["prepend"].dump(), splits));
}

Json pre_tokenizer_in_format_1(const Json& file) {
  const std::vector<Json> given = read_steps(file["pre_tokenizer"], "pretokenizers");
  std::span<const Json> rest = given;
  std::vector<std::string> steps;
  const Json piece = file["piece_normalizer"];
  const bool adds_space =
      !piece.is_null() &&
      read_choice<bool>(piece["type"], {{"Metaspace", false}, {"PrefixSpace", true}});
  if (!piece.is_null() && !adds_space) add_metaspace(piece, rest, steps);

  const bool is_byte_level = file["model"]["byte_level"].boolean(false);
  const bool splits_as_gpt2 = is_byte_level && !rest.empty() &&
                              is_plain_split(rest.back(), "Isolated") &&
                              rest.back()["pattern"]["Regex"]["pattern"].string("") == kGpt2Pattern;
  if (splits_as_gpt2) rest = rest.first(rest.size() - 1);
  if (adds_space && (!is_byte_level || !rest.empty()))
    piece["type"].refuse("which Wick supports only for byte-level BPE with GPT-2's Split or none");
  for (const Json& step : rest) steps.push_back(step_in_format_1(step));
  if (is_byte_level) steps.push_back(byte_level_json(adds_space, splits_as_gpt2));
  return made_stage(sequence_json("pretokenizers", steps));
}

Json template_in_format_1(const Json& step, const TokenizerRecipe& recipe) {
  if (step.is_null()) return step;
  step["type"].allow_only({R"("TemplateProcessing")"});
  const AddedTokens added(recipe.added_tokens, recipe.model->vocabulary());
  JsonMembers special_tokens;
  const auto name_of = [&](TokenId id) {
    const AddedToken* token = added.find(id);
    const std::string name =
        token != nullptr
            ? token->content
            : std::string(recipe.model->vocabulary().token(id).value_or(text("{}", id)));
    special_tokens[name] =
        text(R"({{"id": {0}, "ids": [{1}], "tokens": [{0}]}})", json_string(name), id);
    return json_string(name);
  };
  JsonMembers members{{"type", R"("TemplateProcessing")"}};
  for (const char* key : {"single", "pair"}) {
    if (!step[key].is_array()) step[key].refuse("but it must be a list");
    std::vector<std::string> parts;
    for (const Json& part : step[key].items()) {
      const auto add = [&](std::string_view kind, const std::string& name) {
        parts.push_back(text(R"({{"{}": {{"id": {}, "type_id": {}}}}})", kind, name,
                             read_id(part["type_id"], 0)));
      };
      if (!part["ids"].is_array()) add("Sequence", json_string(part["seq"].view()));
      for (const Json& id : part["ids"].items()) add("SpecialToken", name_of(read_id(id)));
    }
    members[key] = '[' + comma_separated(parts) + ']';
  }
  members["special_tokens"] = object_json(special_tokens);
  return made_stage(object_json(members));
}

}  // namespace

void convert_format_2(const Json& file, TokenizerRecipe& recipe) {
  recipe.normalizer = stage_in_format_1(file["normalizer"], "normalizers");
  recipe.pre_tokenizer = pre_tokenizer_in_format_1(file);
  recipe.post_processor = template_in_format_1(file["post_processor"], recipe);
  recipe.decoder = stage_in_format_1(file["decoder"], "decoders");
}

}  // namespace wick::models
