#include "models/hub/json_tree.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/fail.hpp"
#include "models/hub/json.hpp"

namespace wick::models {
namespace {

using Value = nlohmann::json;
using Kind = JsonNode::Kind;

/// Returns null for an array or an object, because nlohmann's destructor for those allocates.
Value value_of(const JsonTree& tree, const JsonNode& node) {
  switch (node.kind) {
    case Kind::Boolean: return node.bits != 0;
    case Kind::Integer: return static_cast<std::int64_t>(node.bits);
    case Kind::Large: return node.bits;
    case Kind::Float: return std::bit_cast<double>(node.bits);
    case Kind::String: return tree.string(node);
    default: return nullptr;
  }
}

bool are_equal(const JsonTree& first, const JsonNode& a, const JsonTree& second,
               const JsonNode& b) {
  const auto same = [&](const JsonNode& x, const JsonNode& y) {
    return are_equal(first, x, second, y);
  };
  if (a.kind < Kind::Array && b.kind < Kind::Array)
    return value_of(first, a) == value_of(second, b);
  if (a.kind != b.kind) return false;
  if (a.kind == Kind::Array) return std::ranges::equal(first.children(a), second.children(b), same);
  return std::ranges::equal(
      first.sorted_keys(a), second.sorted_keys(b),
      [&](const JsonNode* x, const JsonNode* y) { return same(*x, *y) && same(x[1], y[1]); });
}

}  // namespace

/// A SAX handler. It buffers the children of an array or an object until that closes, so that they
/// are stored contiguously.
class JsonTree::Builder {
 public:
  explicit Builder(JsonTree& tree) : tree_(tree) {}

  bool null() { return add({}); }
  bool boolean(bool value) { return add({Kind::Boolean, 0, value ? 1U : 0U}); }
  bool number_integer(std::int64_t value) {
    return add({Kind::Integer, 0, static_cast<std::uint64_t>(value)});
  }
  bool number_unsigned(std::uint64_t value) {
    return add({value > INT64_MAX ? Kind::Large : Kind::Integer, 0, value});
  }
  bool number_float(double value, const std::string& /*text*/) {
    return add({Kind::Float, 0, std::bit_cast<std::uint64_t>(value)});
  }
  bool string(const std::string& value) {
    const std::size_t start = tree_.strings_.size();
    tree_.strings_ += value;
    return add({Kind::String, static_cast<std::uint32_t>(value.size()), start});
  }
  bool key(const std::string& value) { return string(value); }
  static bool binary(const Value::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }
  bool end_object() { return close(Kind::Object); }
  bool end_array() { return close(Kind::Array); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Value::exception& error) {
    // The parser's message starts with its own code, and may end with any amount of the text.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    fail(ErrorKind::Format, "{} is not valid JSON: {}", tree_.source_,
         cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200)));
  }

 private:
  bool add(JsonNode node) {
    (starts_.empty() ? tree_.nodes_ : waiting_).push_back(node);
    return true;
  }

  bool open() {
    if (starts_.size() == Json::kMaxLevels) {
      fail(ErrorKind::Format, "{} is nested more than {} levels deep", tree_.source_,
           Json::kMaxLevels);
    }
    starts_.push_back(waiting_.size());
    return true;
  }

  bool close(Kind kind) {
    const std::size_t start = starts_.back();
    starts_.pop_back();
    const JsonNode node{kind, static_cast<std::uint32_t>(waiting_.size() - start),
                        tree_.nodes_.size()};
    tree_.nodes_.insert(tree_.nodes_.end(), waiting_.begin() + start, waiting_.end());
    waiting_.resize(start);
    return add(node);
  }

  JsonTree& tree_;
  std::vector<JsonNode> waiting_;
  /// For each open list or object, where its values start in `waiting_`.
  std::vector<std::size_t> starts_;
};

JsonTree::JsonTree(std::string_view text, std::string source) : source_(std::move(source)) {
  Builder builder(*this);
  Value::sax_parse(text, &builder);
}

std::span<const JsonNode* const> JsonTree::sorted_keys(const JsonNode& object) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = sorted_keys_.find(&object); found != sorted_keys_.end())
    return found->second;
  std::vector<const JsonNode*> keys;
  for (std::size_t i = object.size; i > 0; i -= 2) keys.push_back(&children(object)[i - 2]);
  const auto name = [&](const JsonNode* key) { return string(*key); };
  std::ranges::stable_sort(keys, {}, name);
  keys.erase(std::ranges::unique(keys, {}, name).begin(), keys.end());
  return sorted_keys_[&object] = std::move(keys);
}

std::string JsonTree::place_of(const JsonNode& node) const {
  std::string place;
  find_place(root(), node, place);
  return place;
}

bool JsonTree::find_place(const JsonNode& parent, const JsonNode& wanted,
                          std::string& place) const {
  if (&parent == &wanted) return true;
  if (parent.kind != Kind::Array && parent.kind != Kind::Object) return false;
  const std::span<const JsonNode> all = children(parent);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!find_place(all[i], wanted, place)) continue;
    place.insert(0, parent.kind == Kind::Array ? text("[{}]", i) : text(".{}", string(all[i - 1])));
    return true;
  }
  return false;
}

std::string JsonTree::dump(const JsonNode& node, bool ascii) const {
  if (node.kind < Kind::Array) return value_of(*this, node).dump(-1, ' ', ascii);
  std::string inner;
  const auto add = [&](const std::string& item) { inner += (inner.empty() ? "" : ",") + item; };
  if (node.kind == Kind::Array) {
    for (const JsonNode& item : children(node)) add(dump(item, ascii));
    return '[' + inner + ']';
  }
  for (const JsonNode* key : sorted_keys(node)) add(dump(*key, ascii) + ':' + dump(key[1], ascii));
  return '{' + inner + '}';
}

bool JsonTree::equals(const JsonNode& node, std::string_view json) const {
  const JsonTree other(json, "a setting");
  return are_equal(*this, node, other, other.root());
}

}  // namespace wick::models
