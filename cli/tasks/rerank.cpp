#include <wick/models/reranker.hpp>

#include <algorithm>
#include <numeric>

#include "format.hpp"
#include "json_text.hpp"
#include "printable.hpp"
#include "tasks/inputs.hpp"
#include "tasks/loading.hpp"

namespace wick::cli {

void rerank(const RerankSettings& settings) {
  prepare_task(settings);
  const auto reranker = load_task<models::Reranker>(
      settings, models::RerankerOptions{settings.long_texts.value_or(models::LongTexts::Refuse)});
  std::vector<std::string> passages;
  std::vector<float> scores;
  for_each_batch(settings.inputs, "passage", [&](Texts texts) {
    std::ranges::copy(reranker.rerank(settings.query, texts), std::back_inserter(scores));
    if (!settings.json) passages.insert(passages.end(), texts.begin(), texts.end());
  });

  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  if (!settings.json)
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return scores[i]; });
  Results results(settings.json);
  for (const std::size_t i : order) {
    results.add(settings.json
                    ? json_number(scores[i])
                    : text("{:.4f}\t{}\t{}\n", scores[i], i + 1, without_controls(passages[i])));
  }
  results.finish();
}

}  // namespace wick::cli
