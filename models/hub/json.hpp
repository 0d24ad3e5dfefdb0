// JSON for configs and tokenizers. Each error names the file and the place in it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

/// A value in a document, which it keeps alive. Only json.cpp pays for the parser's header.
class Json {
 public:
  static constexpr std::int64_t kMostBytes = 200'000'000;
  static constexpr int kMostLevels = 64;

  static Json read(const std::filesystem::path& path);
  /// `source` is what errors call the text.
  static Json parse(std::string_view text, std::string source);

  /// A member of an object. One that is missing counts as null, and so does any member of null.
  [[nodiscard]] Json operator[](std::string_view key) const;
  [[nodiscard]] bool contains(std::string_view key) const;
  /// Null has none of either.
  void each_member(const std::function<void(const std::string&, const Json&)>& visit) const;
  [[nodiscard]] std::vector<Json> items() const;

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_string() const;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_object() const;

  /// Null gives `otherwise`, and is an error without it.
  [[nodiscard]] bool boolean(std::optional<bool> otherwise = {}) const;
  [[nodiscard]] std::int64_t integer(std::optional<std::int64_t> otherwise = {}) const;
  [[nodiscard]] double number(std::optional<double> otherwise = {}) const;
  [[nodiscard]] std::string string(std::optional<std::string_view> otherwise = {}) const;
  /// An integer from 1 to `most`.
  [[nodiscard]] std::int64_t count(std::int64_t most,
                                   std::optional<std::int64_t> otherwise = {}) const;

  /// Refuses a setting that Wick lacks: any but null and those given, which are JSON texts.
  void allow_only(std::initializer_list<std::string_view> values) const;
  /// Throws "FILE: PLACE is VALUE, `problem`".
  [[noreturn]] void refuse(std::string_view problem) const;

  [[nodiscard]] std::string dump() const;

 private:
  struct Document;

  Json(std::shared_ptr<const Document> document, const void* value, std::string place);

  std::shared_ptr<const Document> document_;
  /// Null if it is missing.
  const void* value_;
  std::string place_;
};

}  // namespace wick::models
