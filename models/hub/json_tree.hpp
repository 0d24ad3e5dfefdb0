// The in-memory form of a parsed JSON document. Only json.cpp uses it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

struct JsonNode {
  enum class Kind : std::uint8_t { Null, Boolean, Integer, Large, Float, String, Array, Object };

  Kind kind = Kind::Null;
  /// The bytes of a string, the items of an array, or the keys plus the values of an object.
  std::uint32_t size = 0;
  /// A number's bits, or where the bytes or the children start. `Large` is past INT64_MAX.
  std::uint64_t bits = 0;
};

/// All values lie in one array and all strings in another. A tokenizer.json has 150,000 values and
/// more, and a node on the heap for each would take most of the time that loading does.
class JsonTree {
 public:
  /// `source` is what errors call the text.
  JsonTree(std::string_view text, std::string source);

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const JsonNode& root() const { return nodes_.back(); }
  [[nodiscard]] std::string_view string(const JsonNode& node) const {
    return {strings_.data() + node.bits, node.size};
  }
  /// An object's children alternate between keys and values.
  [[nodiscard]] std::span<const JsonNode> children(const JsonNode& node) const {
    return {nodes_.data() + node.bits, node.size};
  }
  /// An object's keys in alphabetical order. Of those that repeat, only the last.
  [[nodiscard]] std::span<const JsonNode* const> sorted_keys(const JsonNode& object) const;

  /// Returns the node's path, such as ".a.b[1]". It searches the whole tree, so it is for errors
  /// only.
  [[nodiscard]] std::string place_of(const JsonNode& node) const;
  /// With `ascii`, other characters are escaped.
  [[nodiscard]] std::string dump(const JsonNode& node, bool ascii) const;
  [[nodiscard]] bool equals(const JsonNode& node, std::string_view json) const;

 private:
  class Builder;

  bool find_place(const JsonNode& parent, const JsonNode& wanted, std::string& place) const;

  std::string source_;
  std::vector<JsonNode> nodes_;
  std::string strings_;
  /// Built on first use, so that a large vocabulary, which is only iterated, is never sorted.
  mutable std::map<const JsonNode*, std::vector<const JsonNode*>> sorted_keys_;
  mutable std::mutex mutex_;
};

}  // namespace wick::models
