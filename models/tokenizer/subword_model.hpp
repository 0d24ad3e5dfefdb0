#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "models/tokenizer/vocabulary.hpp"

namespace wick::models {

/// A model, such as BPE or WordPiece, that splits words into the tokens of its vocabulary.
class SubwordModel {
 public:
  /// Appends the ids of a word that is not empty.
  using WordEncoder = std::function<void(std::string_view word, std::vector<std::int64_t>& ids)>;

  explicit SubwordModel(const Json& model) : vocabulary_(model["vocab"]) {}
  SubwordModel(const SubwordModel&) = delete;
  SubwordModel& operator=(const SubwordModel&) = delete;
  virtual ~SubwordModel() = default;

  [[nodiscard]] const Vocabulary& vocabulary() const { return vocabulary_; }
  /// An encoder reuses its working memory from word to word, so only one thread may use it.
  [[nodiscard]] virtual WordEncoder word_encoder() const = 0;

 private:
  Vocabulary vocabulary_;
};

std::unique_ptr<SubwordModel> read_word_piece(const Json& model);
std::unique_ptr<SubwordModel> read_bpe(const Json& model);

}  // namespace wick::models
