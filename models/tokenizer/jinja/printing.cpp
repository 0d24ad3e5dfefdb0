#include "models/tokenizer/jinja/printing.hpp"

#include <cmath>

#include "models/tokenizer/jinja/numbers.hpp"
#include "models/tokenizer/jinja/sorting.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

/// The data decides where brackets and quotes go, so they are not the template's own text.
void punctuate(Text& out, std::string_view marks) { out.append(marks, Author::Caller); }

/// `escape` gives the text that stands for a character, or nothing if it stands for itself.
void append_quoted(Text& out, const Text& string, char quote, const auto& escape) {
  spend_on_scan(4 * string.size());
  punctuate(out, {&quote, 1});
  std::size_t done = 0;
  for (std::size_t at = 0, end = 0; at < string.size(); at = end) {
    const char32_t c = next_character(string.view(), end);
    if (c >= ' ' && c < 0x7F && c != '\\' && c != static_cast<char32_t>(quote)) continue;
    const std::string escaped = escape(c);
    if (escaped.empty()) continue;
    out.append(string, done, at);
    out.append(escaped, string.authors()[at]);
    done = end;
  }
  out.append(string, done, string.size());
  punctuate(out, {&quote, 1});
}

std::string python_escape(char32_t c) {
  const std::uint32_t code = c;
  if (const std::size_t i = std::u32string_view(U"\\'\"\n\r\t").find(c); i != kNowhere)
    return {'\\', std::string_view(R"(\'"nrt)")[i]};
  if (is_printable(c)) return {};
  if (code < 0x100) return text("\\x{:02x}", code);
  return code < 0x10000 ? text("\\u{:04x}", code) : text("\\U{:08x}", code);
}

std::string json_escape(char32_t c, bool ensure_ascii) {
  const std::uint32_t code = c;
  if (const std::size_t i = std::u32string_view(U"\\\"\n\r\t\b\f").find(c); i != kNowhere)
    return {'\\', std::string_view(R"(\"nrtbf)")[i]};
  if (code >= ' ' && !ensure_ascii) return {};
  if (code < 0x10000) return text("\\u{:04x}", code);
  return text("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
}

[[gnu::noinline]] void append_scalar_repr(Text& out, const Value& value) {
  switch (value.type()) {
    case Type::Undefined: punctuate(out, "Undefined"); break;
    case Type::None: punctuate(out, "None"); break;
    case Type::Boolean: punctuate(out, value.truth() ? "True" : "False"); break;
    case Type::Integer: out.append(text("{}", value.as_integer()), value.author()); break;
    case Type::Float: out.append(float_repr(value.as_float()), value.author()); break;
    case Type::String: {
      const std::string_view bytes = value.as_text().view();
      const bool has_only_single = bytes.find('\'') != kNowhere && bytes.find('"') == kNowhere;
      append_quoted(out, value.as_text(), has_only_single ? '"' : '\'', python_escape);
      break;
    }
    // Python would print the object's address.
    default: refuse("it prints {}, which has no text", value.description());
  }
}

class JsonWriter {
 public:
  JsonWriter(Text& out, const JsonStyle& style) : out_(out), style_(style) {}

  void write(const Value& value, int level) {
    const Descent descent;
    const bool is_dict = value.is(Type::Dict);
    if (!is_dict && !value.is_list_or_tuple()) {
      write_scalar(value);
      return;
    }
    Values items = is_dict ? value.members().pairs() : value.items();
    if (is_dict && style_.sort_keys) items = sorted_by(items, value.iterate(), false);
    punctuate(out_, is_dict ? "{" : "[");
    for (const Value& item : items) {
      if (&item != items.data()) out_.append(style_.item_separator);
      start_line(level + 1);
      if (is_dict) write_key(item.items()[0]);
      write(is_dict ? item.items()[1] : item, level + 1);
    }
    if (!items.empty()) start_line(level);
    punctuate(out_, is_dict ? "}" : "]");
  }

 private:
  void start_line(int level) {
    if (!style_.indent) return;
    punctuate(out_, "\n");
    for (int i = 0; i < level; ++i) out_.append(*style_.indent);
  }

  void write_key(const Value& key) {
    const std::string_view quote = key.is(Type::String) ? "" : "\"";
    punctuate(out_, quote);
    write_scalar(key);
    punctuate(out_, quote);
    out_.append(style_.key_separator);
  }

  [[gnu::noinline]] void write_scalar(const Value& value) {
    if (value.is(Type::String)) {
      append_quoted(out_, value.as_text(), '"',
                    [&](char32_t c) { return json_escape(c, style_.ensure_ascii); });
    } else if (value.is(Type::None)) {
      punctuate(out_, "null");
    } else if (value.is(Type::Boolean)) {
      punctuate(out_, value.truth() ? "true" : "false");
    } else if (!value.is_number()) {
      value.mismatch("a JSON value");
    } else if (std::isnan(value.as_float())) {
      punctuate(out_, "NaN");
    } else if (std::isinf(value.as_float())) {
      punctuate(out_, value.as_float() < 0 ? "-Infinity" : "Infinity");
    } else {
      append_scalar_repr(out_, value);
    }
  }

  Text& out_;
  const JsonStyle& style_;
};

}  // namespace

void append_repr(Text& out, const Value& value) {
  const Descent descent;
  std::string_view separator;
  if (value.is_list_or_tuple()) {
    punctuate(out, value.is(Type::List) ? "[" : "(");
    for (const Value& item : value.items()) {
      punctuate(out, std::exchange(separator, ", "));
      append_repr(out, item);
    }
    if (value.is(Type::Tuple) && value.length() == 1) punctuate(out, ",");
    punctuate(out, value.is(Type::List) ? "]" : ")");
  } else if (value.is(Type::Dict) || value.is(Type::Namespace)) {
    punctuate(out, value.is(Type::Dict) ? "{" : "<Namespace {");
    for (const auto& [key, member] : value.members()) {
      punctuate(out, std::exchange(separator, ", "));
      append_repr(out, key);
      punctuate(out, ": ");
      append_repr(out, member);
    }
    punctuate(out, value.is(Type::Dict) ? "}" : "}>");
  } else {
    append_scalar_repr(out, value);
  }
}

Value to_string(const Value& value) {
  if (value.is(Type::String)) return value;
  Text out;
  if (!value.is(Type::Undefined)) append_repr(out, value);
  return Value::string(std::move(out));
}

Text to_json(const Value& value, const JsonStyle& style) {
  Text out;
  JsonWriter(out, style).write(value, 0);
  return out;
}

}  // namespace wick::models::jinja
