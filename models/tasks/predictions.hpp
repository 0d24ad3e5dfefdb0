// The steps that the classifiers of texts and of pictures share.
#pragma once

#include <wick/models/classification.hpp>
#include <wick/tensor.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

/// Refuses a bad `top_k`, and options for candidate labels unless `has_candidates`.
void check_classify_options(const ClassifyOptions& options, bool has_candidates);

/// Puts each label into the options' template, or else into `otherwise`.
std::vector<std::string> hypotheses(std::span<const std::string> labels,
                                    const ClassifyOptions& options, std::string_view otherwise);

/// The best `top_k` classes for `logits` of [labels]. If they are `independent`, each probability
/// is a sigmoid, and otherwise they are a softmax.
std::vector<Prediction> best_predictions(const Tensor& logits, bool independent,
                                         std::span<const std::string> labels, std::int64_t top_k);

}  // namespace wick::models
