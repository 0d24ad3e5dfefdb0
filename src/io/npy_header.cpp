#include "io/npy_header.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "base/fail.hpp"

namespace wick::files {
namespace {

using NumpyCode = std::pair<std::string_view, DType>;

constexpr int64_t kMaxHeaderBytes = 1 << 20;

constexpr std::array<NumpyCode, 14> kNumpyCodes{{
    {"b1", DType::Bool},
    {"u1", DType::UInt8},
    {"u2", DType::UInt16},
    {"u4", DType::UInt32},
    {"u8", DType::UInt64},
    {"i1", DType::Int8},
    {"i2", DType::Int16},
    {"i4", DType::Int32},
    {"i8", DType::Int64},
    {"f2", DType::Float16},
    {"f4", DType::Float32},
    {"f8", DType::Float64},
    {"c8", DType::Complex64},
    {"c16", DType::Complex128},
}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kUnsupportedDTypes{{
    {"f16", "float128"},
    {"O", "object"},
    {"U", "str"},
    {"S", "bytes"},
    {"V", "void"},
    {"M", "datetime64"},
    {"m", "timedelta64"},
}};

class Parser {
 public:
  Parser(std::string_view dict, const std::string& label) : rest_(dict), label_(label) {}

  NpyHeader dict() {
    NpyHeader header;
    std::set<std::string_view> keys;
    expect("{");
    items("}", [&] {
      const std::string_view key = quoted();
      if (!keys.insert(key).second) reject(text("its header has '{}' twice", key));
      expect(":");
      if (key == "descr") {
        header.type = type();
      } else if (key == "shape") {
        header.shape = shape();
      } else if (key == "fortran_order") {
        header.fortran_order = take("True");
        if (!header.fortran_order) expect("False");
      } else {
        reject(text("its header has the unknown key '{}'", key));
      }
    });
    skip_spaces();
    if (!rest_.empty()) unexpected("its end");
    if (keys.size() < 3) reject("its header needs a descr, a fortran_order and a shape");
    return header;
  }

 private:
  [[noreturn]] void reject(const std::string& reason) const {
    fail(ErrorKind::Format, "{} is not a valid .npy file: {}", label_, reason);
  }
  [[noreturn]] void unexpected(std::string_view wanted) const {
    reject(text(R"(its header has "{}" in place of {})", rest_.substr(0, 16), wanted));
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }
  bool take(std::string_view word) {
    skip_spaces();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void expect(std::string_view word) {
    if (!take(word)) unexpected(word);
  }

  /// The last item may have a trailing comma.
  template <class Item>
  void items(std::string_view close, const Item& item) {
    while (!take(close)) {
      item();
      if (take(",")) continue;
      expect(close);
      return;
    }
  }

  std::string_view quoted() {
    take("u");
    if (!rest_.starts_with('\'') && !rest_.starts_with('"')) unexpected("a string");
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != rest_[0]) end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) unexpected("a string");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1);
  }

  StoredType type() {
    if (!take("[")) return numpy_type(quoted());
    for (int depth = 1; depth > 0;) {
      if (rest_.empty()) unexpected("]");
      if (rest_[0] == '\'' || rest_[0] == '"') {
        quoted();
        continue;
      }
      if (rest_[0] == '[') ++depth;
      if (rest_[0] == ']') --depth;
      rest_.remove_prefix(1);
    }
    return StoredType(std::string("structured"));
  }

  Shape shape() {
    Shape sizes;
    expect("(");
    items(")", [&] {
      if (sizes.size() == kMaxRank) reject(text("it has over {} dimensions", kMaxRank));
      int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc() || size < 0) unexpected("a size");
      sizes.push_back(size);
      rest_.remove_prefix(end - rest_.data());
      // Python 2 wrote an L after a long integer.
      take("L");
    });
    return sizes;
  }

  std::string_view rest_;
  const std::string& label_;
};

}  // namespace

NpyHeader read_npy_header(const Extent& file, const std::string& label) {
  const auto first_bytes = [&](int64_t count) {
    if (count > file.bytes) fail(ErrorKind::Format, "{} is cut off: it ends in its header", label);
    return file.read(0, count);
  };
  const std::string start = first_bytes(12);
  if (!start.starts_with(kNpyMagic)) fail(ErrorKind::Format, "{} is not an .npy file", label);
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3)
    fail(ErrorKind::Format, "{} has .npy version {}, and Wick reads 1 to 3", label, version);
  const int64_t width = version == 1 ? 2 : 4;
  const auto length = static_cast<int64_t>(little_endian(start.substr(8, width)));
  if (length > kMaxHeaderBytes) {
    fail(ErrorKind::Format, "{} has a header of {} bytes, and the limit is {}", label, length,
         kMaxHeaderBytes);
  }
  const std::string whole = first_bytes(8 + width + length);
  NpyHeader header = Parser(std::string_view(whole).substr(8 + width), label).dict();
  header.bytes = std::ssize(whole);
  return header;
}

std::string format_npy_header(const std::string& name, DType dtype, const Shape& shape) {
  const auto* code = std::ranges::find(kNumpyCodes, dtype, &NumpyCode::second);
  if (code == kNumpyCodes.end())
    fail(ErrorKind::DType, R"("{}" is {}, which NumPy cannot hold: cast it first)", name, dtype);
  std::string sizes;
  for (const int64_t size : shape) sizes += text("{}{}", sizes.empty() ? "" : ", ", size);
  std::string dict =
      text("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
           element_size(dtype) == 1 ? '|' : '<', code->first, sizes, shape.size() == 1 ? "," : "");
  constexpr int64_t kPreamble = 10;
  dict.resize(round_up(kPreamble + std::ssize(dict) + 1, 64) - kPreamble, ' ');
  dict.back() = '\n';
  std::string header = std::string(kNpyMagic) + '\1' + '\0';
  append_little_endian(header, dict.size(), 2);
  return header + dict;
}

StoredType numpy_type(std::string_view descr) {
  const bool ordered = descr.find_first_of("<>|=") == 0;
  const std::string_view letters = descr.substr(ordered ? 1 : 0);
  StoredType type{std::string(descr)};
  for (const auto& [start, name] : kUnsupportedDTypes) {
    if (letters.starts_with(start)) type.name = name;
  }
  if (const auto* code = std::ranges::find(kNumpyCodes, letters, &NumpyCode::first);
      code != kNumpyCodes.end())
    type = code->second;
  type.big_endian = descr.starts_with('>');
  return type;
}

std::string describe_array(const StoredTensor& array) {
  return text("a NumPy array, {} {}", array.type.name, array.shape);
}

Shape fortran_strides(const Shape& shape) {
  Shape strides = shape;
  std::ranges::reverse(strides);
  strides = contiguous_strides(strides);
  std::ranges::reverse(strides);
  return strides;
}

}  // namespace wick::files
