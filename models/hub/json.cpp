#include "models/hub/json.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/fail.hpp"
#include "models/hub/json_tree.hpp"

namespace wick::models {
namespace {

using Kind = JsonNode::Kind;

void check_size(std::int64_t bytes, const std::string& source) {
  if (bytes > Json::kMaxBytes) {
    fail(ErrorKind::Format, "{} has {} bytes, and the limit for JSON is {}", source, bytes,
         Json::kMaxBytes);
  }
}

}  // namespace

Json::Json(std::shared_ptr<const JsonTree> tree, const JsonNode* node, std::string missing)
    : tree_(std::move(tree)), node_(node), missing_(std::move(missing)) {}

Json Json::parse(std::string_view text, std::string source) {
  check_size(std::ssize(text), source);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    fail(ErrorKind::Format, "{} is in UTF-16: save it as UTF-8", source);
  if (text.starts_with("version https://git-lfs")) {
    fail(ErrorKind::Format, "{} is a Git LFS pointer: get the real file with `git lfs pull`",
         source);
  }
  const auto tree = std::make_shared<const JsonTree>(text, std::move(source));
  return {tree, &tree->root()};
}

const JsonNode& Json::node() const {
  static constexpr JsonNode kNull;
  return missing_.empty() ? *node_ : kNull;
}

const JsonNode* Json::member(std::string_view key) const {
  if (is_null()) return nullptr;
  if (!is_object()) refuse("but it must be an object");
  const auto keys = tree_->sorted_keys(*node_);
  const auto name = [&](const JsonNode* node) { return tree_->string(*node); };
  const auto found = std::ranges::lower_bound(keys, key, {}, name);
  return found != keys.end() && name(*found) == key ? *found + 1 : nullptr;
}

Json Json::operator[](std::string_view key) const {
  if (const JsonNode* found = member(key)) return {tree_, found};
  return {tree_, node_, (missing_ + '.').append(key)};
}

bool Json::contains(std::string_view key) const { return member(key) != nullptr; }

void Json::each_member(const std::function<void(const std::string&, const Json&)>& visit) const {
  if (is_null()) return;
  if (!is_object()) refuse("but it must be an object");
  for (const JsonNode* key : tree_->sorted_keys(*node_))
    visit(std::string(tree_->string(*key)), Json(tree_, key + 1));
}

void Json::each_member_as_written(
    const std::function<void(std::string_view, const Json&)>& visit) const {
  if (is_null()) return;
  if (!is_object()) refuse("but it must be an object");
  const auto children = tree_->children(*node_);
  Json value = *this;
  for (std::size_t i = 0; i < children.size(); i += 2) {
    value.node_ = &children[i + 1];
    visit(tree_->string(children[i]), value);
  }
}

std::vector<Json> Json::items() const {
  if (!is_null() && !is_array()) refuse("but it must be a list");
  std::vector<Json> items;
  items.reserve(size());
  for (std::size_t i = 0; i < size(); ++i) items.push_back(at(i));
  return items;
}

std::size_t Json::size() const {
  if (is_object()) return node_->size / 2;
  return is_array() ? node_->size : 0;
}

Json Json::at(std::size_t index) const {
  if (!is_array() || index >= size())
    refuse(text("but it must be a list of at least {} items", index + 1));
  return {tree_, &tree_->children(*node_)[index]};
}

bool Json::is_null() const { return node().kind == Kind::Null; }
bool Json::is_number() const { return node().kind >= Kind::Integer && node().kind <= Kind::Float; }
bool Json::is_string() const { return node().kind == Kind::String; }
bool Json::is_array() const { return node().kind == Kind::Array; }
bool Json::is_object() const { return node().kind == Kind::Object; }

bool Json::boolean(std::optional<bool> otherwise) const {
  if (is_null() && otherwise) return *otherwise;
  if (node().kind != Kind::Boolean) refuse("but it must be true or false");
  return node_->bits != 0;
}

std::int64_t Json::integer(std::optional<std::int64_t> otherwise) const {
  if (is_null() && otherwise) return *otherwise;
  if (node().kind == Kind::Large) refuse("which is too large");
  if (node().kind != Kind::Integer) refuse("but it must be a whole number");
  return static_cast<std::int64_t>(node_->bits);
}

double Json::number(std::optional<double> otherwise) const {
  if (is_null() && otherwise) return *otherwise;
  if (!is_number()) refuse("but it must be a number");
  if (node_->kind == Kind::Float) return std::bit_cast<double>(node_->bits);
  return node_->kind == Kind::Large ? static_cast<double>(node_->bits)
                                    : static_cast<double>(integer());
}

std::string Json::string(std::optional<std::string_view> otherwise) const {
  return std::string(is_null() && otherwise ? *otherwise : view());
}

std::string_view Json::view() const {
  if (!is_string()) refuse("but it must be a string");
  return tree_->string(*node_);
}

std::int64_t Json::count(std::int64_t most, std::optional<std::int64_t> otherwise) const {
  const std::int64_t value = integer(otherwise);
  if (value < 1 || value > most) refuse(text("but it must be from 1 to {}", most));
  return value;
}

void Json::allow_only(std::initializer_list<std::string_view> values) const {
  if (is_null()) return;
  std::string known;
  for (const std::string_view value : values) {
    if (tree_->equals(*node_, value)) return;
    known.append(known.empty() ? ": it has only " : ", ").append(value);
  }
  refuse("which Wick does not support" + known);
}

void Json::refuse(std::string_view problem) const {
  constexpr std::size_t kMaxShown = 100;
  std::string shown = missing_.empty() ? tree_->dump(*node_, true) : "missing";
  if (shown.size() > kMaxShown) shown = shown.substr(0, kMaxShown) + "...";
  std::string place = tree_->place_of(*node_) + missing_;
  if (place.starts_with('.')) place.erase(0, 1);
  fail(ErrorKind::Format, "{}: {} is {}, {}", tree_->source(), place.empty() ? "the whole" : place,
       shown, problem);
}

std::string Json::dump() const { return tree_->dump(node(), false); }

}  // namespace wick::models
