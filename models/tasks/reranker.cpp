#include <wick/models/reranker.hpp>

#include "base/fail.hpp"
#include "models/tasks/text_task.hpp"
#include "models/tasks/token_rows.hpp"

namespace wick::models {
namespace {

TextRows rows_of_pair(const RowMaker& make, std::string_view query, std::string_view passage,
                      std::size_t index) {
  const std::string name = text_at("passage", index);
  check_utf8(query, "the query");
  check_utf8(passage, name);
  return make.of_pair(query, passage, PairSide::Second, name + ", with the query,");
}

}  // namespace

Reranker::Reranker(TextTask task, LongTexts long_texts)
    : TextTask(std::move(task)), long_texts_(long_texts) {}

Reranker Reranker::from_pretrained(std::string_view name, const PretrainedOptions& options,
                                   const RerankerOptions& reranking, const HeadOptions& head) {
  TextTask task = load_text_task(name, options, Head::Classification, head, "rerank");
  if (const std::size_t outputs = network_of(task).labels().size(); outputs != 1) {
    fail(ErrorKind::Value,
         "{} has {} classes, but a reranker gives one score: it is for `wick classify`, or in code "
         "for "
         "TextClassifier",
         name, outputs);
  }
  return {std::move(task), reranking.long_texts};
}

std::vector<float> Reranker::rerank(std::string_view query,
                                    std::span<const std::string> passages) const {
  const Inference inference;
  const RowMaker make(*this, long_texts_);
  std::vector<TextRows> pairs;
  for (const std::string& passage : passages)
    pairs.push_back(rows_of_pair(make, query, passage, pairs.size()));
  const Tensor scores = logits_of_texts(network_of(*this), std::move(pairs));
  check_scores(scores);
  return scores.to_vector<float>();
}

Tensor Reranker::forward(std::span<const std::string> queries,
                         std::span<const std::string> passages) const {
  if (queries.size() != passages.size())
    fail(ErrorKind::Value, "there are {} queries, but {} passages", queries.size(),
         passages.size());
  const RowMaker make(*this, long_texts_);
  std::vector<TextRows> pairs;
  pairs.reserve(queries.size());
  for (std::size_t i = 0; i < queries.size(); ++i)
    pairs.push_back(rows_of_pair(make, queries[i], passages[i], i));
  return logits_of_texts(network_of(*this), std::move(pairs)).squeeze(1);
}

}  // namespace wick::models
