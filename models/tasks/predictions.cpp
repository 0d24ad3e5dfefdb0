#include "models/tasks/predictions.hpp"

#include <wick/ops.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/tasks/text_task.hpp"
#include "models/tasks/token_rows.hpp"

namespace wick::models {

void check_classify_options(const ClassifyOptions& options, bool has_candidates) {
  if (options.top_k < 1)
    fail(ErrorKind::Value, "classify: top_k must be at least 1, not {}", options.top_k);
  if (!has_candidates && (options.hypothesis_template || options.multi_label))
    fail(ErrorKind::Value,
         "classify: a hypothesis template and multi_label are for candidate labels, and there are "
         "none");
}

std::vector<std::string> hypotheses(std::span<const std::string> labels,
                                    const ClassifyOptions& options, std::string_view otherwise) {
  const std::string pattern = options.hypothesis_template.value_or(std::string(otherwise));
  check_utf8(pattern, "the hypothesis template");
  const std::size_t place = pattern.find("{}");
  if (place == std::string::npos || pattern.find("{}", place + 1) != std::string::npos) {
    fail(ErrorKind::Value,
         R"(the hypothesis template "{}" must have one {{}}, where the label goes)", pattern);
  }
  std::vector<std::string> sentences;
  for (const std::string& label : labels) {
    check_utf8(label, text_at("label", sentences.size()));
    sentences.push_back(std::string(pattern).replace(place, 2, label));
  }
  return sentences;
}

std::vector<Prediction> best_predictions(const Tensor& logits, bool independent,
                                         std::span<const std::string> labels, std::int64_t top_k) {
  const Tensor scores = logits.to(Device::cpu(), DType::Float32);
  check_scores(scores);
  // Classes are ranked by their logits, because small probabilities all round to 0.
  const Tensor best = scores.topk(std::min(top_k, scores.numel())).indices;
  const std::vector<float> probabilities =
      (independent ? sigmoid(scores) : scores.softmax(0)).to_vector<float>();
  std::vector<Prediction> predictions;
  for (const std::int64_t index : best.to_vector<std::int64_t>())
    predictions.push_back({index, labels[index], probabilities[index]});
  return predictions;
}

}  // namespace wick::models
