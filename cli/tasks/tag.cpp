#include <wick/models/tagger.hpp>

#include "format.hpp"
#include "json_text.hpp"
#include "printable.hpp"
#include "tasks/inputs.hpp"
#include "tasks/loading.hpp"

namespace wick::cli {
namespace {

std::string entity_as_json(const models::Entity& entity) {
  return json_object({{"label", in_quotes(entity.label)},
                      {"start", json_number(entity.start)},
                      {"end", json_number(entity.end)},
                      {"score", json_number(entity.score)}});
}

std::string entities_as_lines(std::string_view given, const std::vector<models::Entity>& entities) {
  std::string lines = without_controls(given) + '\n';
  for (const models::Entity& entity : entities) {
    lines += text("{:7.2f}%  {}  {}-{}  {}\n", 100 * entity.score, without_controls(entity.label),
                  entity.start, entity.end,
                  without_controls(given.substr(entity.start, entity.end - entity.start)));
  }
  return lines;
}

}  // namespace

void tag(const TaskSettings& settings) {
  prepare_task(settings);
  const auto tagger = load_task<models::Tagger>(settings);
  Results results(settings.json);
  for_each_batch(settings.inputs, "text", [&](Texts texts) {
    const std::vector<std::vector<models::Entity>> all = tagger.tag(texts);
    for (std::size_t i = 0; i < texts.size(); ++i) {
      results.add(settings.json ? json_array(all[i], entity_as_json)
                                : entities_as_lines(texts[i], all[i]));
    }
    results.flush();
  });
  results.finish();
}

}  // namespace wick::cli
