// The folder of a tuned text classifier: what `save_pretrained` writes, and one file of Wick's own.
#pragma once

#include <wick/models/text_classifier.hpp>
#include <wick/table.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "trained/stored.hpp"

namespace wick::cli {

/// A safetensors file with only metadata. Its name keeps other programs from taking it for weights.
constexpr const char* kTextFactsFile = "wick.metadata";

/// What `wick predict` needs beyond the pretrained files.
struct TextFacts {
  static bool are_in(const std::filesystem::path& folder);
  static TextFacts load(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;
  [[nodiscard]] Metadata metadata() const;

  std::string column;
  models::LongTexts long_texts = models::LongTexts::Refuse;
  /// The cells that `--missing` named, which count as no text.
  std::vector<std::string> missing;
};

/// The text of each row, which is empty where it is missing.
std::vector<std::string> read_texts(const Table& table, const TextFacts& facts);

/// Counts the texts that have more tokens than a model reads.
class LongTextCount {
 public:
  explicit LongTextCount(std::int64_t max_tokens) : max_tokens_(max_tokens) {}

  void add(std::int64_t tokens, std::int64_t line);
  /// Returns a sentence on what happens to those texts, if there are any, or throws if `choice` is
  /// to refuse them.
  [[nodiscard]] std::optional<std::string> note(models::LongTexts choice,
                                                const std::string& file) const;

 private:
  std::int64_t max_tokens_;
  std::int64_t count_ = 0;
  std::int64_t first_line_ = 0;
  std::int64_t longest_ = 0;
};

}  // namespace wick::cli
