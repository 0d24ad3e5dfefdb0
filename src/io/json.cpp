#include "io/json.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/fail.hpp"
#include "io/catalog.hpp"

namespace wick::files {
namespace {

using Json = nlohmann::json;

constexpr int64_t kMostValues = 16'000'000;

/// A first pass, which keeps to the limits before anything is built. It also sees what a parsed
/// object forgets: the order of its keys, and any that come twice.
struct Scanner {
  std::string_view json;
  const std::string& complaint;
  std::vector<std::string>& keys;
  std::vector<std::set<std::string>> open = {};
  int64_t values = 0;

  [[noreturn]] void reject(const std::string& reason) const {
    fail(ErrorKind::Format, "{}: {}", complaint, reason);
  }
  [[noreturn]] void reject_at(std::size_t position) const {
    if (position >= json.size()) reject("its JSON is cut off");
    const std::string_view before = json.substr(0, position);
    reject(text("it is not JSON from line {}, column {} on", std::ranges::count(before, '\n') + 1,
                position - (before.rfind('\n') + 1) + 1));
  }

  bool count() {
    if (++values > kMostValues) reject(text("its JSON has over {} values", kMostValues));
    return true;
  }
  bool start_object(std::size_t /*size*/) {
    if (open.size() == kDeepestNesting)
      reject(text("its JSON nests over {} deep", kDeepestNesting));
    open.emplace_back();
    return count();
  }
  bool end_object() {
    open.pop_back();
    return true;
  }
  bool key(const std::string& name) {
    if (!open.back().insert(name).second) reject(text(R"("{}" comes twice)", name));
    if (open.size() == 1) keys.push_back(name);
    return true;
  }
  [[nodiscard]] bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                                 const Json::exception& /*error*/) const {
    reject_at(bytes_read - 1);
  }

  bool start_array(std::size_t size) { return start_object(size); }
  bool end_array() { return end_object(); }
  bool null() { return count(); }
  bool boolean(bool /*value*/) { return count(); }
  bool number_integer(int64_t /*value*/) { return count(); }
  bool number_unsigned(std::uint64_t /*value*/) { return count(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return count(); }
  bool string(const std::string& /*value*/) { return count(); }
  bool binary(const Json::binary_t& /*value*/) { return count(); }
};

}  // namespace

Json parse_json(std::string_view json, const std::string& complaint,
                std::vector<std::string>& keys) {
  Scanner scanner{json, complaint, keys};
  // The parser would take a zero byte for the end, and overlook what follows it.
  if (const std::size_t zero = json.find('\0'); zero != std::string_view::npos)
    scanner.reject_at(zero);
  Json::sax_parse(json, &scanner);
  return Json::parse(json);
}

std::string json_string(std::string_view plain) {
  return Json(plain).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string as_utf8(std::string_view plain) {
  const bool ascii = std::ranges::all_of(plain, [](unsigned char byte) { return byte < 0x80; });
  return ascii ? std::string(plain) : Json::parse(json_string(plain)).get<std::string>();
}

void check_utf8(std::string_view plain) {
  if (as_utf8(plain) != plain) fail(ErrorKind::Value, "{} is not UTF-8", json_string(plain));
}

}  // namespace wick::files
