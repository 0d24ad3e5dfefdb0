// Safetensors: a header's length in 8 bytes, the header in JSON, then the tensors with no gaps.
#include <nlohmann/json.hpp>
#include <wick/json.hpp>

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "io/bytes.hpp"
#include "io/formats.hpp"
#include "io/json.hpp"

namespace wick::files {
namespace {

using Json = nlohmann::json;
using Code = std::pair<std::string_view, DType>;

constexpr int64_t kLengthBytes = 8;
constexpr std::string_view kMetadata = "__metadata__";

constexpr std::array<Code, 14> kCodes{{
    {"BOOL", DType::Bool},
    {"U8", DType::UInt8},
    {"U16", DType::UInt16},
    {"U32", DType::UInt32},
    {"U64", DType::UInt64},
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

constexpr std::array<std::pair<std::string_view, Float8>, 5> kFloat8Codes{{
    {"F8_E4M3", Float8::E4M3FN},
    {"F8_E4M3FNUZ", Float8::E4M3FNUZ},
    {"F8_E5M2", Float8::E5M2},
    {"F8_E5M2FNUZ", Float8::E5M2FNUZ},
    {"F8_E8M0", Float8::E8M0},
}};

StoredType type_of_code(const std::string& label) {
  for (const auto& [code, format] : kFloat8Codes) {
    if (code == label) return format;
  }
  const auto* code = std::ranges::find(kCodes, label, &Code::first);
  return code != kCodes.end() ? code->second : StoredType(label);
}

std::string error_prefix(const Source& source) {
  return source.name() + " is not a valid safetensors file";
}

[[noreturn]] void reject(const Source& source, const std::string& reason) {
  fail(ErrorKind::Format, "{}: {}", error_prefix(source), reason);
}

/// The data begins at `start`.
StoredTensor parse_tensor(const std::string& name, const Json& entry, const SharedSource& source,
                          int64_t start) {
  const auto sizes = [&](const char* key) {
    const auto is_size = [](const Json& value) {
      return value.is_number_unsigned() && value.get<int64_t>() >= 0;
    };
    const auto list = entry.find(key);
    if (list == entry.end() || !list->is_array() || list->size() > kMaxRank ||
        !std::all_of(list->begin(), list->end(), is_size)) {
      reject(*source,
             text(R"("{}" needs a list of up to {} sizes as its {})", name, kMaxRank, key));
    }
    return Shape(list->get<std::vector<int64_t>>());
  };
  const Shape shape = sizes("shape");
  const Shape offsets = sizes("data_offsets");
  const auto given = entry.find("dtype");
  if (given == entry.end() || !given->is_string())
    reject(*source, text(R"("{}" has no dtype)", name));
  const auto& label = given->get_ref<const std::string&>();
  const StoredType type = type_of_code(label);

  const auto bytes = dense_bytes(shape, type);
  if (!bytes || offsets.size() != 2 || offsets[0] > offsets[1] ||
      (type.dtype && offsets[1] - offsets[0] != *bytes)) {
    reject(*source, text(R"("{}" is {} {}, which its data_offsets {} do not fit)", name, label,
                         shape, offsets));
  }
  if (offsets[1] > source->size() - start) {
    fail(ErrorKind::Format,
         R"({} is cut off: "{}" ends at byte {} of the data, of which it has {})", source->name(),
         name, offsets[1], source->size() - start);
  }
  const Extent extent{source, start + offsets[0], offsets[1] - offsets[0], name};
  return {name, type, shape, contiguous_strides(shape), 0, std::make_shared<Extent>(extent)};
}

void check_no_gaps_or_overlaps(const Catalog& catalog, const Source& source, int64_t start) {
  std::vector<const Extent*> in_order;
  for (const StoredTensor& tensor : catalog.tensors) in_order.push_back(tensor.extent.get());
  std::ranges::sort(in_order, {}, [](const Extent* e) { return std::pair(e->offset, e->bytes); });
  int64_t reached = start;
  for (const Extent* extent : in_order) {
    if (extent->offset != reached) {
      reject(source, text(R"("{}" starts at byte {} of the data, but what comes before ends at {})",
                          extent->name, extent->offset - start, reached - start));
    }
    reached += extent->bytes;
  }
  if (reached < source.size())
    reject(source, text("{} bytes follow its last tensor", source.size() - reached));
}

std::string key_and_value(std::string_view key, const std::string& json) {
  check_utf8(key);
  return json_string(key) + ':' + json;
}

std::string describe(const std::string& name, const Tensor& x, int64_t begin) {
  if (name == kMetadata) fail(ErrorKind::Value, "safetensors reserves the name {}", kMetadata);
  const auto* code = std::ranges::find(kCodes, x.dtype(), &Code::second);
  if (code == kCodes.end()) {
    fail(ErrorKind::DType, R"("{}" is {}, which safetensors cannot hold: cast it first)", name,
         x.dtype());
  }
  return key_and_value(name, text(R"({{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})",
                                  code->first, x.shape(), begin, begin + x.nbytes()));
}

/// Padded with spaces to a multiple of 8 bytes.
std::string format_header(const StateDict& tensors, const std::vector<int64_t>& begins) {
  std::string json;
  const auto add = [&](const std::string& member) { json += (json.empty() ? "" : ",") + member; };
  for (const auto& [key, value] : tensors.metadata) {
    check_utf8(value);
    add(key_and_value(key, json_string(value)));
  }
  if (!json.empty()) json = key_and_value(kMetadata, '{' + json + '}');
  for (auto begin = begins.begin(); const auto& [name, x] : tensors)
    add(describe(name, x, *begin++));
  json = '{' + json + '}';
  json.resize(round_up(std::ssize(json), 8), ' ');
  if (std::ssize(json) > kMaxJsonBytes) {
    fail(ErrorKind::Value, "the header takes {} bytes, and safetensors allows {}", json.size(),
         kMaxJsonBytes);
  }
  return json;
}

}  // namespace

Catalog read_safetensors(const SharedSource& source) {
  const auto length = static_cast<int64_t>(little_endian(source->read(0, kLengthBytes)));
  if (length > kMaxJsonBytes)
    reject(*source, text("its header takes {} bytes, and the limit is {}", length, kMaxJsonBytes));
  std::vector<std::string> names;
  const JsonDocument root =
      parse_json(source->read(kLengthBytes, length), error_prefix(*source), names);

  const int64_t start = kLengthBytes + length;
  Catalog catalog{source->name(), "safetensors"};
  for (const std::string& name : names) {
    const Json& entry = root->at(name);
    if (name != kMetadata) {
      catalog.tensors.push_back(parse_tensor(name, entry, source, start));
    } else if (entry.is_object() && std::all_of(entry.begin(), entry.end(),
                                                [](const Json& v) { return v.is_string(); })) {
      entry.get_to(catalog.metadata);
    } else if (!entry.is_null()) {
      reject(*source, "its metadata must map strings to strings");
    }
  }
  check_no_gaps_or_overlaps(catalog, *source, start);
  return catalog;
}

void write_safetensors(const StateDict& tensors, const std::string& path) {
  // With the wider dtypes first, each tensor is aligned, and can be mapped.
  std::vector<const StateDict::Entry*> in_order;
  for (const StateDict::Entry& entry : tensors) in_order.push_back(&entry);
  std::ranges::stable_sort(in_order, std::greater(), [](const StateDict::Entry* entry) {
    return element_size(entry->second.dtype());
  });
  std::vector<int64_t> begins(tensors.size());
  int64_t reached = 0;
  for (const StateDict::Entry* entry : in_order) {
    begins[entry - &*tensors.begin()] = reached;
    reached = checked_add(reached, entry->second.nbytes());
  }

  const std::string json = format_header(tensors, begins);
  const int64_t length = std::ssize(json);
  os::AtomicFile file(path);
  file.write(&length, kLengthBytes);
  file.write(json.data(), length);
  for (const StateDict::Entry* entry : in_order) {
    const Tensor values = packed(entry->second);
    file.write(bytes_of(values).data(), values.nbytes());
  }
  file.commit();
}

}  // namespace wick::files
