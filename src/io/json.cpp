#include "io/json.hpp"

#include <nlohmann/json.hpp>
#include <wick/json.hpp>
#include <wick/text.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "io/catalog.hpp"

namespace wick::files {
namespace {

using Json = nlohmann::json;

constexpr int64_t kMaxValues = 16'000'000;

/// A SAX handler that builds a document within the size limits. It also records the order of the
/// keys and rejects duplicates, both of which a parsed object would lose.
struct Builder {
  std::string_view json;
  const std::string& error_prefix;
  std::vector<std::string>& keys;
  /// Where the next value goes, unless a list is open.
  Json* next;
  std::vector<Json*> open = {};
  int64_t values = 0;

  [[noreturn]] void reject(const std::string& reason) const {
    fail(ErrorKind::Format, "{}: {}", error_prefix, reason);
  }
  [[noreturn]] void reject_at(std::size_t position) const {
    if (position >= json.size()) reject("its JSON is cut off");
    const std::string_view before = json.substr(0, position);
    reject(text("it is not JSON from line {}, column {} on", std::ranges::count(before, '\n') + 1,
                position - (before.rfind('\n') + 1) + 1));
  }

  bool add(Json value) {
    if (++values > kMaxValues) reject(text("its JSON has over {} values", kMaxValues));
    if (!open.empty() && open.back()->is_array()) next = &open.back()->emplace_back();
    *next = std::move(value);
    return true;
  }
  bool start(Json::value_t kind) {
    if (open.size() == kMaxNesting) reject(text("its JSON nests over {} deep", kMaxNesting));
    add(kind);
    open.push_back(next);
    return true;
  }
  bool end_object() {
    open.pop_back();
    return true;
  }
  bool key(const std::string& name) {
    const auto [member, fresh] = open.back()->emplace(name, nullptr);
    if (!fresh) reject(text(R"("{}" comes twice)", name));
    if (open.size() == 1) keys.push_back(name);
    next = &*member;
    return true;
  }
  [[nodiscard]] bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                                 const Json::exception& /*error*/) const {
    reject_at(bytes_read - 1);
  }

  bool start_object(std::size_t /*size*/) { return start(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) { return start(Json::value_t::array); }
  bool end_array() { return end_object(); }
  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(const std::string& value) { return add(value); }
  static bool binary(const Json::binary_t& /*value*/) { return false; }
};

void clear_bottom_up(Json& value) {
  if (!value.is_structured()) return;
  for (Json& child : value) clear_bottom_up(child);
  value.clear();
}

}  // namespace

void JsonDeleter::operator()(Json* root) const {
  clear_bottom_up(*root);
  delete root;
}

JsonDocument parse_json(std::string_view json, const std::string& error_prefix,
                        std::vector<std::string>& keys) {
  JsonDocument root(new Json);
  Builder builder{json, error_prefix, keys, root.get()};
  // The parser would take a zero byte for the end, and overlook what follows it.
  if (const std::size_t zero = json.find('\0'); zero != std::string_view::npos)
    builder.reject_at(zero);
  Json::sax_parse(json, &builder);
  return root;
}

void check_utf8(std::string_view plain) {
  if (valid_utf8_length(plain) < plain.size())
    fail(ErrorKind::Value, "{} is not UTF-8", json_string(plain));
}

}  // namespace wick::files

std::string wick::json_string(std::string_view plain) {
  return nlohmann::json(replace_invalid_utf8(plain)).dump();
}
