#include "io/pytorch/values.hpp"

#include <wick/half.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace wick::files {
namespace {

using Kind = Pickled::Kind;
using Value = std::optional<PlainValue>;

constexpr std::size_t kMaxIntegerBytes = 32;
constexpr std::size_t kMaxPathBytes = 4096;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

PlainValue word(std::string letters) { return {std::move(letters), false}; }
PlainValue string(std::string_view letters) { return {replace_invalid_utf8(letters), true}; }

/// As Python's JSON has it, with the fewest digits that read back the same.
template <class Float>
PlainValue real(Float number) {
  if (std::isnan(number)) return word("NaN");
  if (std::isinf(number)) return word(number > 0 ? "Infinity" : "-Infinity");
  const std::string digits = text("{}", number);
  return word(digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits);
}

/// From little-endian bytes.
Value integer(std::string_view bytes, bool is_signed) {
  if (bytes.empty() || bytes.size() > kMaxIntegerBytes) return std::nullopt;
  std::vector<unsigned char> number(bytes.rbegin(), bytes.rend());
  const bool negative = is_signed && number.front() >= 0x80;
  if (negative) {
    for (unsigned char& byte : number) byte = ~byte;
    for (auto byte = number.rbegin(); ++*byte == 0;) ++byte;
  }
  std::string digits;
  do {
    unsigned rest = 0;
    for (unsigned char& byte : number) {
      rest = rest * 256 + byte;
      byte = rest / 10;
      rest %= 10;
    }
    digits.insert(digits.begin(), static_cast<char>('0' + rest));
  } while (std::ranges::max(number) > 0);
  return word(negative ? '-' + digits : digits);
}

std::string utf8_from_utf32(std::string_view units) {
  std::string letters;
  for (; units.size() >= 4; units.remove_prefix(4))
    letters += encode_character(static_cast<int>(little_endian(units.substr(0, 4))));
  return letters;
}

Value numpy_scalar(const Pickled& arguments) {
  const std::optional<std::string> descr = as_numpy_descr(arguments[0]);
  const std::optional<PickledBytes> data = as_bytes(arguments[1]);
  if (!descr || !data || descr->starts_with('>')) return std::nullopt;
  if (descr->ends_with("U0")) return string("");
  if (descr->starts_with("<U")) return string(utf8_from_utf32(data->decoded()));
  if (data->holder->text.size() > 16) return std::nullopt;
  const std::string bytes = data->decoded();
  const std::uint64_t bits = little_endian(std::string_view(bytes).substr(0, 8));
  const std::string_view code = std::string_view(*descr).substr(1);
  if (code == "b1") return word(bits != 0 ? "true" : "false");
  if (code == "f8") return real(std::bit_cast<double>(bits));
  if (code == "f4") return real(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  if (code == "f2") return real<float>(std::bit_cast<Float16>(static_cast<std::uint16_t>(bits)));
  if (code.starts_with('i') || code.starts_with('u')) return integer(bytes, code[0] == 'i');
  return std::nullopt;
}

Value path(const Pickled& parts) {
  std::string joined;
  for (const Pickled* part : parts.items) {
    if (part->text.empty() || joined.size() + part->text.size() > kMaxPathBytes)
      return std::nullopt;
    if (!joined.empty() && !joined.ends_with('/') && !joined.ends_with('\\')) joined += '/';
    joined += part->text;
  }
  return string(joined.empty() ? "." : joined);
}

/// Such as "range(0, 3, 1)".
Value call_of_numbers(std::string_view name, const Pickled& arguments) {
  if (arguments.items.size() > 3) return std::nullopt;
  std::string listed;
  for (const Pickled* number : arguments.items) {
    if (number->kind != Kind::Int && number->kind != Kind::Float && number->kind != Kind::None)
      return std::nullopt;
    listed += (listed.empty() ? "" : ", ") + as_plain_value(*number)->text;
  }
  return string(text("{}({})", name, listed));
}

PlainValue hexadecimal(const std::string& bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  for (const unsigned char byte : bytes) digits += {kDigits[byte / 16], kDigits[byte % 16]};
  return {digits, true};
}

/// A `datetime.timezone` as "+02:00", and None as nothing. Other zones need a database.
std::optional<std::string> utc_offset(const Pickled& zone) {
  if (zone.kind == Kind::None) return "";
  const Pickled& delta = zone[Pickled::kArguments][0];
  const int64_t days = delta[Pickled::kArguments][0].integer;
  const int64_t seconds = delta[Pickled::kArguments][1].integer;
  if (zone.callee() != "datetime.timezone" || delta.callee() != "datetime.timedelta" || days < -1 ||
      days > 0 || seconds < 0 || seconds % 60 != 0)
    return std::nullopt;
  const int64_t minutes = days * 24 * 60 + seconds / 60;
  return text("{}{:02}:{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
              std::abs(minutes) % 60);
}

/// As `isoformat` gives it. A date is packed in four bytes, and a time in six.
Value date_and_time(const Pickled& arguments, bool has_date, bool has_time) {
  const std::optional<PickledBytes> packed = as_bytes(arguments[0]);
  const std::optional<std::string> offset = utc_offset(arguments[1]);
  if (!packed || !offset || packed->holder->text.size() > 20) return std::nullopt;
  const std::string bytes = packed->decoded();
  const std::size_t hour = has_date ? 4 : 0;
  if (bytes.size() != hour + (has_time ? 6 : 0)) return std::nullopt;
  const auto at = [&](std::size_t i) -> int { return static_cast<unsigned char>(bytes[i]); };
  std::string iso;
  // The top bit of the month, or of the hour in a time without a date, is Python's `fold` flag.
  if (has_date) iso = text("{:04}-{:02}-{:02}", at(0) * 256 + at(1), at(2) % 128, at(3));
  if (!has_time) return string(iso);
  iso +=
      text("{}{:02}:{:02}:{:02}", has_date ? "T" : "", at(hour) % 128, at(hour + 1), at(hour + 2));
  const int microseconds = (at(hour + 3) * 256 + at(hour + 4)) * 256 + at(hour + 5);
  return string(iso + (microseconds > 0 ? text(".{:06}", microseconds) : "") + *offset);
}

Value known_call(const Pickled& call) {
  const std::string_view name = call.callee();
  const Pickled& arguments = call[Pickled::kArguments];
  if (const std::optional<PickledBytes> bytes = as_bytes(call))
    return hexadecimal(bytes->decoded());
  if (const std::optional<std::string> descr = as_numpy_descr(call)) return string(*descr);
  if (name == "numpy._core.multiarray.scalar") return numpy_scalar(arguments);
  if (name.starts_with("pathlib.") && name.ends_with("Path")) return path(arguments);
  if (is_one_of(name, {"builtins.range", "builtins.xrange"}))
    return call_of_numbers("range", arguments);
  if (is_one_of(name, {"torch.torch_version.TorchVersion", "decimal.Decimal"}) &&
      arguments[0].kind == Kind::Text)
    return string(arguments[0].text);
  if (is_one_of(name, {"datetime.datetime", "datetime.date", "datetime.time"}))
    return date_and_time(arguments, name != "datetime.time", name != "datetime.date");
  if (is_one_of(name, {"builtins.complex", "builtins.slice", "datetime.timedelta"}))
    return call_of_numbers(name.substr(name.find('.') + 1), arguments);
  if (is_one_of(name, {"torch.device", "torch.serialization._get_layout"})) {
    const bool indexed = arguments[1].kind == Kind::Int;
    return string(arguments[0].text + (indexed ? text(":{}", arguments[1].integer) : ""));
  }
  return std::nullopt;
}

std::optional<Container> built_in(const Pickled& object, Kind kind) {
  if (object.kind != kind && object.kind != Kind::None) return std::nullopt;
  return Container{kind == Kind::Dict, object.items};
}

/// Python 2 passed a dict's items to its constructor, as a list of pairs. Any other stays a list.
Container dict_of_pairs(const Pickled& pairs) {
  Container dict{true, {}};
  for (const Pickled* pair : pairs.items) {
    if (pair->kind != Kind::List || pair->items.size() != 2) return {false, pairs.items};
    dict.items.insert(dict.items.end(), pair->items.begin(), pair->items.end());
  }
  return dict;
}

}  // namespace

std::optional<Container> as_container(const Pickled& object) {
  if (object.kind == Kind::List || object.kind == Kind::Dict) return built_in(object, object.kind);
  const std::string_view name = object.callee();
  const Pickled& first = object[Pickled::kArguments][0];
  const Pickled& contents = object[Pickled::kContents];
  if (name == "collections.OrderedDict" && first.kind == Kind::List) return dict_of_pairs(first);
  if (is_one_of(name, {"collections.OrderedDict", "collections.defaultdict"}))
    return built_in(contents, Kind::Dict);
  if (name == "collections.Counter") return built_in(first, Kind::Dict);
  if (is_one_of(name, {"argparse.Namespace", "types.SimpleNamespace"}))
    return built_in(object[Pickled::kState], Kind::Dict);
  if (is_one_of(name, {"builtins.set", "builtins.frozenset", "torch.Size", "collections.deque"}))
    return built_in(contents.kind != Kind::None ? contents : first, Kind::List);
  // Any other class that was given items is taken for a subclass of dict or list.
  if (object.kind == Kind::Call && (contents.kind == Kind::Dict || contents.kind == Kind::List))
    return built_in(contents, contents.kind);
  return std::nullopt;
}

std::optional<PlainValue> as_plain_value(const Pickled& object) {
  switch (object.kind) {
    case Kind::None: return word("null");
    case Kind::Bool: return word(object.integer != 0 ? "true" : "false");
    case Kind::Int: return word(std::to_string(object.integer));
    case Kind::LongInt: return integer(object.text, true);
    case Kind::Float: return real(std::bit_cast<double>(object.integer));
    case Kind::Text:
    case Kind::Global: return string(object.text);
    case Kind::Bytes: return hexadecimal(object.text);
    case Kind::Call: return known_call(object);
    default: return std::nullopt;
  }
}

std::string PickledBytes::decoded() const {
  const std::string& letters = holder->text;
  if (!latin1) return letters;
  std::string bytes;
  for (std::size_t i = 0; i < letters.size(); ++i) {
    const unsigned first = static_cast<unsigned char>(letters[i]);
    const bool pair = first >= 0x80 && i + 1 < letters.size();
    bytes += static_cast<char>(pair ? first << 6U | (static_cast<unsigned char>(letters[++i]) & 63U)
                                    : first);
  }
  return bytes;
}

std::optional<PickledBytes> as_bytes(const Pickled& object) {
  const bool wrapped = is_one_of(object.callee(), {"builtins.bytes", "builtins.bytearray"});
  const Pickled& inner = wrapped ? object[Pickled::kArguments][0] : object;
  if (inner.kind == Kind::Bytes || inner.kind == Kind::Text ||
      (wrapped && inner.kind == Kind::None))
    return PickledBytes{&inner, wrapped && object[Pickled::kArguments][1].text == "latin-1"};
  const Pickled& arguments = inner[Pickled::kArguments];
  if (inner.callee() == "_codecs.encode" && arguments[1].text == "latin1")
    return PickledBytes{&arguments[0], true};
  return std::nullopt;
}

std::optional<std::string> as_numpy_descr(const Pickled& object) {
  const std::string& code = object[Pickled::kArguments][0].text;
  const std::string& order = object[Pickled::kState][1].text;
  if (object.callee() != "numpy.dtype" || order.size() != 1 || code.size() > 16)
    return std::nullopt;
  return order + code;
}

std::string_view constructor_name(const Pickled& object) {
  if (object.kind == Kind::LongInt) return "integer of over 256 bits";
  const Pickled* maker = object.kind == Kind::Call ? &object[Pickled::kCallee] : &object;
  // Python 3.11 writes a member of an enum as an attribute of its class.
  if (object.callee() == "builtins.getattr") maker = &object[Pickled::kArguments][0];
  return maker->kind == Kind::Global ? maker->text : std::string_view("object");
}

}  // namespace wick::files
