#include "io/safetensors_header.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <set>

#include "base/fail.hpp"

namespace wick::safetensors {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kMetadata = "__metadata__";

constexpr std::array<std::pair<std::string_view, DType>, 11> kDTypes{{
    {"BOOL", DType::Bool},
    {"U8", DType::UInt8},
    {"I8", DType::Int8},
    {"I16", DType::Int16},
    {"I32", DType::Int32},
    {"I64", DType::Int64},
    {"F16", DType::Float16},
    {"BF16", DType::BFloat16},
    {"F32", DType::Float32},
    {"F64", DType::Float64},
    {"C64", DType::Complex64},
}};

[[noreturn]] void reject(const std::string& source, const std::string& reason) {
  fail(ErrorKind::Format, "{} is not a valid safetensors file: {}", source, reason);
}

/// A first pass, for what a parsed object forgets: the order of its keys, and any that come twice.
struct KeyReader {
  const std::string& source;
  std::vector<std::string> names = {};
  std::vector<std::set<std::string>> open_objects = {};

  bool start_object(std::size_t /*size*/) {
    open_objects.emplace_back();
    return true;
  }
  bool end_object() {
    open_objects.pop_back();
    return true;
  }
  bool key(const std::string& name) {
    if (!open_objects.back().insert(name).second) reject(source, text(R"("{}" comes twice)", name));
    if (open_objects.size() == 1) names.push_back(name);
    return true;
  }
  [[nodiscard]] bool parse_error(std::size_t position, const std::string& /*token*/,
                                 const Json::exception& /*error*/) const {
    reject(source, text("its header is not JSON, from byte {} of it", position));
  }

  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool number_integer(int64_t /*value*/) { return true; }
  static bool number_unsigned(std::uint64_t /*value*/) { return true; }
  static bool number_float(double /*value*/, const std::string& /*text*/) { return true; }
  static bool string(const std::string& /*value*/) { return true; }
  static bool binary(const Json::binary_t& /*value*/) { return true; }
  static bool start_array(std::size_t /*size*/) { return true; }
  static bool end_array() { return true; }
};

Record parse_record(const std::string& name, const Json& entry, const std::string& source) {
  const auto sizes = [&](const char* key) {
    const auto is_size = [](const Json& value) {
      return value.is_number_unsigned() && value.get<int64_t>() >= 0;
    };
    const auto list = entry.find(key);
    if (list == entry.end() || !list->is_array() || list->size() > kMaxRank ||
        !std::all_of(list->begin(), list->end(), is_size)) {
      reject(source, text(R"("{}" needs a list of up to {} sizes as its {})", name, kMaxRank, key));
    }
    return Shape(list->get<std::vector<int64_t>>());
  };
  const Shape shape = sizes("shape");
  const Shape offsets = sizes("data_offsets");
  const auto code = entry.find("dtype");
  if (code == entry.end() || !code->is_string()) reject(source, text(R"("{}" has no dtype)", name));
  const auto& label = code->get_ref<const std::string&>();
  const auto* dtype = std::ranges::find(kDTypes, label, &std::pair<std::string_view, DType>::first);
  if (dtype == kDTypes.end())
    fail(ErrorKind::DType, R"("{}" in {} is {}, a dtype that Wick lacks)", name, source, label);

  int64_t bytes = element_size(dtype->second);
  bool overflows = false;
  for (const int64_t size : shape)
    overflows = overflows || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes);
  if (overflows || offsets.size() != 2 ||
      offsets[1] - offsets[0] != (shape.numel() == 0 ? 0 : bytes)) {
    reject(source, text(R"("{}" is {} {}, which its data_offsets {} do not fit)", name, label,
                        shape, offsets));
  }
  return {name, dtype->second, shape, offsets[0], offsets[1]};
}

void check_tiling(const std::vector<Record>& records, int64_t data_bytes,
                  const std::string& source) {
  std::vector<const Record*> in_order;
  in_order.reserve(records.size());
  for (const Record& record : records) in_order.push_back(&record);
  std::ranges::sort(in_order, {}, [](const Record* r) { return std::pair(r->begin, r->end); });
  int64_t reached = 0;
  for (const Record* record : in_order) {
    if (record->begin != reached) {
      reject(source, text(R"("{}" starts at byte {} of the data, but what comes before ends at {})",
                          record->name, record->begin, reached));
    }
    reached = record->end;
  }
  if (reached > data_bytes) {
    fail(ErrorKind::Format, "{} is cut off: its tensors take {} bytes, but only {} are there",
         source, reached, data_bytes);
  }
  if (reached < data_bytes)
    reject(source, text("{} bytes follow its last tensor", data_bytes - reached));
}

std::string json_string(const std::string& name) {
  try {
    return Json(name).dump();
  } catch (const Json::exception&) {
    fail(ErrorKind::Value, "{} is not UTF-8",
         Json(name).dump(-1, ' ', false, Json::error_handler_t::replace));
  }
}

}  // namespace

Header parse_header(std::string_view json, int64_t data_bytes, const std::string& source) {
  // The parser would take a zero byte for the end, and overlook what follows it.
  if (!json.starts_with('{') || json.find('\0') != std::string_view::npos)
    reject(source, "its header is not a JSON object");
  KeyReader keys{source};
  Json::sax_parse(json, &keys);
  const Json root = Json::parse(json);

  Header header;
  for (const std::string& name : keys.names) {
    const Json& entry = root.at(name);
    if (name != kMetadata) {
      header.records.push_back(parse_record(name, entry, source));
    } else if (entry.is_object() && std::all_of(entry.begin(), entry.end(),
                                                [](const Json& v) { return v.is_string(); })) {
      entry.get_to(header.metadata);
    } else if (!entry.is_null()) {
      reject(source, "its metadata must map strings to strings");
    }
  }
  check_tiling(header.records, data_bytes, source);
  return header;
}

std::string format_header(const Header& header) {
  std::string json;
  for (const auto& [key, value] : header.metadata)
    json += (json.empty() ? "" : ",") + json_string(key) + ':' + json_string(value);
  if (!json.empty()) json = text(R"("{}":{{{}}})", kMetadata, json);
  for (const Record& record : header.records) {
    if (record.name == kMetadata)
      fail(ErrorKind::Value, "safetensors reserves the name {}", kMetadata);
    const auto* dtype =
        std::ranges::find(kDTypes, record.dtype, &std::pair<std::string_view, DType>::second);
    if (dtype == kDTypes.end()) {
      fail(ErrorKind::DType, R"("{}" is {}, which safetensors cannot hold: cast it first)",
           record.name, record.dtype);
    }
    json +=
        text(R"({}{}:{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})", json.empty() ? "" : ",",
             json_string(record.name), dtype->first, record.shape, record.begin, record.end);
  }
  json = '{' + json + '}';
  json.resize(round_up(std::ssize(json), 8), ' ');
  if (std::ssize(json) > kLongestHeader)
    fail(ErrorKind::Value, "the header takes {} bytes, and safetensors allows {}", json.size(),
         kLongestHeader);
  return json;
}

}  // namespace wick::safetensors
