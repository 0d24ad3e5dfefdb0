#include "models/hub/json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/os/file.hpp"

namespace wick::models {
namespace {

using Value = nlohmann::json;

const Value& value_at(const void* pointer) {
  static const Value kMissing;
  return pointer != nullptr ? *static_cast<const Value*>(pointer) : kMissing;
}

void check_size(std::int64_t bytes, const std::string& source) {
  if (bytes > Json::kMostBytes) {
    fail(ErrorKind::Format, "{} has {} bytes, and the limit for JSON is {}", source, bytes,
         Json::kMostBytes);
  }
}

/// Done apart from the parser, whose own hook for it takes quadratic time.
void check_levels(std::string_view text, const std::string& source) {
  int level = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      i += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      --level;
    } else if ((c == '[' || c == '{') && ++level > Json::kMostLevels) {
      fail(ErrorKind::Format, "{} is nested more than {} levels deep", source, Json::kMostLevels);
    }
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the parser's destructor keeps a list on the heap
struct Json::Document {
  Value root;
  std::string source;
};

Json::Json(std::shared_ptr<const Document> document, const void* value, std::string place)
    : document_(std::move(document)), value_(value), place_(std::move(place)) {}

Json Json::read(const std::filesystem::path& path) {
  const os::InputFile file(path.string());
  check_size(file.size(), file.path());
  std::string text(file.size(), ' ');
  file.read_at(0, text.data(), file.size());
  return parse(text, file.path());
}

Json Json::parse(std::string_view text, std::string source) {
  check_size(std::ssize(text), source);
  check_levels(text, source);
  auto document = std::make_shared<Document>();
  try {
    document->root = Value::parse(text);
  } catch (const Value::exception& error) {
    // The parser's message starts with its own code, and may end with any amount of the text.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    fail(ErrorKind::Format, "{} is not valid JSON: {}", source,
         cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200)));
  }
  document->source = std::move(source);
  return {document, &document->root, ""};
}

Json Json::operator[](std::string_view key) const {
  const Value* member = contains(key) ? &value_at(value_).at(key) : nullptr;
  return {document_, member, (place_.empty() ? "" : place_ + '.').append(key)};
}

bool Json::contains(std::string_view key) const {
  if (!is_null() && !is_object()) refuse("but it must be an object");
  return value_at(value_).contains(key);
}

void Json::each_member(const std::function<void(const std::string&, const Json&)>& visit) const {
  if (is_null()) return;
  if (!is_object()) refuse("but it must be an object");
  const std::string prefix = place_.empty() ? "" : place_ + '.';
  for (const auto& [key, member] : value_at(value_).get_ref<const Value::object_t&>())
    visit(key, Json(document_, &member, prefix + key));
}

std::vector<Json> Json::items() const {
  if (!is_null() && !is_array()) refuse("but it must be a list");
  std::vector<Json> items;
  items.reserve(value_at(value_).size());
  for (const Value& item : value_at(value_))
    items.push_back(Json(document_, &item, text("{}[{}]", place_, items.size())));
  return items;
}

bool Json::is_null() const { return value_at(value_).is_null(); }
bool Json::is_number() const { return value_at(value_).is_number(); }
bool Json::is_string() const { return value_at(value_).is_string(); }
bool Json::is_array() const { return value_at(value_).is_array(); }
bool Json::is_object() const { return value_at(value_).is_object(); }

bool Json::boolean(std::optional<bool> otherwise) const {
  if (is_null() && otherwise) return *otherwise;
  if (!value_at(value_).is_boolean()) refuse("but it must be true or false");
  return value_at(value_).get<bool>();
}

std::int64_t Json::integer(std::optional<std::int64_t> otherwise) const {
  if (is_null() && otherwise) return *otherwise;
  const Value& value = value_at(value_);
  if (!value.is_number_integer()) refuse("but it must be a whole number");
  if (value.is_number_unsigned() && value.get<std::uint64_t>() > INT64_MAX)
    refuse("which is too large");
  return value.get<std::int64_t>();
}

double Json::number(std::optional<double> otherwise) const {
  if (is_null() && otherwise) return *otherwise;
  if (!is_number()) refuse("but it must be a number");
  return value_at(value_).get<double>();
}

std::string Json::string(std::optional<std::string_view> otherwise) const {
  if (is_null() && otherwise) return std::string(*otherwise);
  if (!is_string()) refuse("but it must be a string");
  return value_at(value_).get<std::string>();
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
    if (Value::parse(value) == value_at(value_)) return;
    known.append(known.empty() ? ": it has only " : ", ").append(value);
  }
  refuse("which Wick does not support" + known);
}

void Json::refuse(std::string_view problem) const {
  constexpr std::size_t kMostShown = 100;
  std::string shown = value_ != nullptr ? value_at(value_).dump(-1, ' ', true) : "missing";
  if (shown.size() > kMostShown) shown = shown.substr(0, kMostShown) + "...";
  fail(ErrorKind::Format, "{}: {} is {}, {}", document_->source,
       place_.empty() ? "the whole" : place_, shown, problem);
}

std::string Json::dump() const { return value_at(value_).dump(); }

}  // namespace wick::models
