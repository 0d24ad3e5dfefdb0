// JSON for configs and tokenizers. Each error names the file and the place in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

class JsonTree;
struct JsonNode;

/// A value in a document, which it keeps alive.
class Json {
 public:
  static constexpr std::int64_t kMaxBytes = 200'000'000;
  static constexpr int kMaxLevels = 64;

  /// `source` is what errors call the text.
  static Json parse(std::string_view text, std::string source);

  /// A member of an object. One that is missing counts as null, and so does any member of null.
  [[nodiscard]] Json operator[](std::string_view key) const;
  [[nodiscard]] bool contains(std::string_view key) const;
  /// Null counts as an empty object and as an empty array.
  void each_member(const std::function<void(const std::string&, const Json&)>& visit) const;
  [[nodiscard]] std::vector<Json> items() const;
  /// Quicker than `each_member`, which sorts the keys, and passes over all but the last of repeats.
  void each_member_as_written(
      const std::function<void(std::string_view, const Json&)>& visit) const;
  /// How many items a list has, or members an object. Anything else has none.
  [[nodiscard]] std::size_t size() const;
  /// An item of a list. One that is missing is an error.
  [[nodiscard]] Json at(std::size_t index) const;

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_string() const;
  [[nodiscard]] bool is_array() const;
  [[nodiscard]] bool is_object() const;

  /// A null value gives `otherwise`, or is an error if there is none.
  [[nodiscard]] bool boolean(std::optional<bool> otherwise = {}) const;
  [[nodiscard]] std::int64_t integer(std::optional<std::int64_t> otherwise = {}) const;
  [[nodiscard]] double number(std::optional<double> otherwise = {}) const;
  [[nodiscard]] std::string string(std::optional<std::string_view> otherwise = {}) const;
  /// A string, which lives as long as the document.
  [[nodiscard]] std::string_view view() const;
  /// An integer from 1 to `most`.
  [[nodiscard]] std::int64_t count(std::int64_t most,
                                   std::optional<std::int64_t> otherwise = {}) const;

  /// Rejects any value other than null and `values`, each of which is JSON text.
  void allow_only(std::initializer_list<std::string_view> values) const;
  /// Throws "FILE: PLACE is VALUE, `problem`".
  [[noreturn]] void refuse(std::string_view problem) const;

  [[nodiscard]] std::string dump() const;

 private:
  Json(std::shared_ptr<const JsonTree> tree, const JsonNode* node, std::string missing = {});

  [[nodiscard]] const JsonNode& node() const;
  /// Null if there is none.
  [[nodiscard]] const JsonNode* member(std::string_view key) const;

  std::shared_ptr<const JsonTree> tree_;
  const JsonNode* node_;
  /// If the value is missing, the keys that would lead to it from `node_`, as ".a.b".
  std::string missing_;
};

}  // namespace wick::models
