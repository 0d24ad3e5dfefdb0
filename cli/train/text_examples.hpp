// Chooses the rows of a table of texts for training and for the test.
#pragma once

#include <wick/models/text_task.hpp>

#include <string>
#include <vector>

#include "train/split.hpp"
#include "train/targets.hpp"

namespace wick::cli {

struct TextExamples {
  /// Rows that the model sees as the same text are all on one side.
  Split split;
  std::vector<std::string> notes;
  /// A digest of the token ids, which changes with the tokenizer.
  std::string digest;
};

/// `texts` has the text of each row of the table, and is empty where a row has none.
TextExamples choose_examples(const Table& table, const std::vector<std::string>& texts,
                             const Targets& targets, const models::TextTask& model,
                             const TrainSettings& settings);

}  // namespace wick::cli
