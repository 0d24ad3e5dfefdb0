#include <wick/models/text_classifier.hpp>

#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "models/tasks/predictions.hpp"
#include "models/tasks/text_task.hpp"
#include "models/tasks/token_rows.hpp"

namespace wick::models {
namespace {

using std::int64_t;

int64_t entailment_label(const std::vector<std::string>& labels) {
  const auto found = std::ranges::find_if(labels, [](std::string_view label) {
    return std::ranges::equal(label.substr(0, 6), std::string_view("entail"), {},
                              [](char c) { return c | ' '; });
  });
  if (found == labels.end() || labels.size() < 2) {
    fail(
        ErrorKind::Value,
        R"(candidate labels need an NLI model, such as facebook/bart-large-mnli, but this model has no class "entailment")");
  }
  return found - labels.begin();
}

/// Zero-shot classification: asks an NLI model whether each text entails a sentence about each
/// label. It returns logits of [texts, labels], for a sigmoid if they are `independent`.
Tensor entailment_logits(const TextClassifier& classifier, const RowMaker& make,
                         std::span<const std::string> texts, const ClassifyOptions& options,
                         bool independent) {
  const int64_t entailment = entailment_label(classifier.labels());
  const std::vector<std::string> sentences =
      hypotheses(options.candidate_labels, options, "This example is {}.");
  std::vector<TextRows> pairs;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string name = text_at("text", i);
    check_utf8(texts[i], name);
    for (const std::string& sentence : sentences)
      pairs.push_back(make.of_pair(texts[i], sentence, PairSide::First, name + ", with a label,"));
  }
  const Tensor all = logits_of_texts(network_of(classifier), std::move(pairs));
  Tensor logits = all.select(1, entailment);
  // As in transformers, contradiction is the class at the other end. A softmax of two logits is the
  // sigmoid of their difference.
  if (independent) logits = logits - all.select(1, entailment == 0 ? -1 : 0);
  return logits.reshape({std::ssize(texts), std::ssize(sentences)});
}

}  // namespace

TextClassifier::TextClassifier(TextTask task, LongTexts long_texts)
    : TextTask(std::move(task)), long_texts_(long_texts) {}

TextClassifier TextClassifier::from_pretrained(std::string_view name,
                                               const PretrainedOptions& options,
                                               const TextClassifierOptions& classifying,
                                               const HeadOptions& head) {
  return {load_text_task(name, options, Head::Classification, head, "classify texts"),
          classifying.long_texts};
}

const std::vector<std::string>& TextClassifier::labels() const {
  return network_of(*this).labels();
}

Tensor TextClassifier::forward(std::span<const std::string> texts) const {
  const RowMaker make(*this, long_texts_);
  std::vector<TextRows> rows;
  for (const std::string& given : texts) {
    const std::string name = text_at("text", rows.size());
    check_utf8(given, name);
    rows.push_back(make.of(given, name));
  }
  return logits_of_texts(network_of(*this), std::move(rows));
}

std::vector<std::vector<Prediction>> TextClassifier::classify(
    std::span<const std::string> texts, const ClassifyOptions& options) const {
  const Inference inference;
  const bool zero_shot = !options.candidate_labels.empty();
  check_classify_options(options, zero_shot);
  const std::vector<std::string>& names = zero_shot ? options.candidate_labels : labels();
  const Json problem_type = network_of(*this).problem_type();
  const std::string problem = zero_shot ? "" : problem_type.string("");
  if (problem == "regression") {
    problem_type.refuse("so its outputs are no probabilities: `forward` gives them as they are");
  }
  const bool independent =
      options.multi_label || names.size() == 1 || problem == "multi_label_classification";
  const Tensor logits = zero_shot ? entailment_logits(*this, RowMaker(*this, long_texts_), texts,
                                                      options, independent)
                                  : forward(texts);
  const Tensor on_host = logits.to(Device::cpu());
  std::vector<std::vector<Prediction>> all;
  all.reserve(texts.size());
  for (int64_t i = 0; i < std::ssize(texts); ++i)
    all.push_back(best_predictions(on_host[i], independent, names, options.top_k));
  return all;
}

}  // namespace wick::models
