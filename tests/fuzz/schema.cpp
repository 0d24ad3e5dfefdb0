#include <algorithm>

#include "fuzz/schema_walk.hpp"
#include "fuzz/targets.hpp"
#include "models/serving/schema/document.hpp"
#include "models/serving/schema/validation.hpp"

namespace wick::fuzz {

void schema_walks(std::string_view input) {
  namespace schema = models::schema;
  const schema::Grammar grammar = schema::Grammar::from_schema(input);
  schema::Budget budget;
  const std::deque<schema::Subschema> document = schema::read_document(input, budget);
  std::mt19937 random(input.size());
  for (int walk = 0; walk < 2; ++walk) {
    const std::optional<std::string> written = random_text(grammar, random, 200);
    if (!written) continue;
    std::optional<models::Json> value;
    tolerate([&] { value = models::Json::parse(*written, "the output"); });
    // Only a constant can be nested more deeply than the parser allows.
    const bool is_deep = std::ranges::count(*written, '[') + std::ranges::count(*written, '{') >
                         models::Json::kMaxLevels;
    if (value ? validate(*value, document.front(), budget) == schema::Verdict::Invalid : !is_deep)
      throw std::logic_error("the grammar allows " + *written);
  }
}

}  // namespace wick::fuzz
