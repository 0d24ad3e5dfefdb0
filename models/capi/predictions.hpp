// What the C functions of the classifiers of texts and of pictures share.
#pragma once

#include <wick/models/vision.h>
#include <wick/models/classification.hpp>

#include <span>
#include <vector>

#include "models/capi/lists.hpp"
#include "models/capi/text_models.hpp"

namespace wick::capi {

inline models::ClassifyOptions classify_options(wick_values arguments) {
  models::ClassifyOptions options;
  bind_arguments(arguments, WICK_OPTION(top_k), WICK_OPTION(candidate_labels),
                 WICK_OPTION(hypothesis_template), WICK_OPTION(multi_label));
  return options;
}

/// Joins the predictions for some inputs into one list.
inline wick_predictions new_predictions(std::span<const std::vector<models::Prediction>> inputs) {
  std::vector<wick_prediction> all;
  for (const std::vector<models::Prediction>& predictions : inputs) {
    for (const models::Prediction& one : predictions) all.push_back({one.index, one.probability});
  }
  return new_list<wick_predictions>(all);
}

}  // namespace wick::capi
