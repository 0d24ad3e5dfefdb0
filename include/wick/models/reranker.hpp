#pragma once

#include <wick/models/text_task.hpp>

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

struct RerankerOptions {
  /// What to do where a query and a passage together are too long. Windows repeat the query.
  LongTexts long_texts = LongTexts::Refuse;
};

/// A cross-encoder, which scores how well each passage answers a query.
class WICK_API Reranker : public TextTask {
 public:
  /// Loads a model with a classification head of one output, in eval mode. To train a new head,
  /// give `head` one label.
  [[nodiscard]] static Reranker from_pretrained(std::string_view name,
                                                const PretrainedOptions& options = {},
                                                const RerankerOptions& reranking = {},
                                                const HeadOptions& head = {});

  /// Returns each passage's raw score, in the passages' order. Higher is better.
  [[nodiscard]] std::vector<float> rerank(std::string_view query,
                                          std::span<const std::string> passages) const;
  [[nodiscard]] std::vector<float> rerank(std::string_view query,
                                          std::initializer_list<std::string> passages) const {
    return rerank(query, std::span(passages));
  }
  /// For training: the scores of the pairs of `queries[i]` and `passages[i]`, as [pairs].
  [[nodiscard]] Tensor forward(std::span<const std::string> queries,
                               std::span<const std::string> passages) const;

 private:
  Reranker(TextTask task, LongTexts long_texts);

  LongTexts long_texts_;
};

}  // namespace wick::models
