#include "models/onnx/format/message.hpp"

#include <protozero/pbf_reader.hpp>

#include "base/fail.hpp"

namespace wick::onnx {
namespace {

using protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

template <class Parse>
void with_our_errors(const Parse& parse) {
  try {
    parse();
  } catch (const protozero::end_of_buffer_exception&) {
    damaged("it is cut off, or a length in it is wrong");
  } catch (const protozero::exception&) {
    damaged("it is no protocol buffer");
  }
}

/// `read` must consume the field.
template <class Read>
void for_each_field(std::string_view bytes, std::uint32_t field, const Read& read) {
  with_our_errors([&] {
    for (pbf_reader reader(bytes.data(), bytes.size()); reader.next(field);) read(reader);
  });
}

// protozero only asserts this.
void expect(const pbf_reader& reader, Wire wire) {
  if (reader.wire_type() != wire) damaged(text("field {} has the wrong type", reader.tag()));
}

template <class T, class Packed>
std::vector<T> numbers(std::string_view bytes, std::uint32_t field, Wire wire,
                       T (pbf_reader::*one)(), Packed (pbf_reader::*packed)()) {
  std::vector<T> values;
  for_each_field(bytes, field, [&](pbf_reader& reader) {
    if (reader.wire_type() == Wire::length_delimited) {
      for (const T value : (reader.*packed)()) values.push_back(value);
    } else {
      expect(reader, wire);
      values.push_back((reader.*one)());
    }
  });
  return values;
}

}  // namespace

void damaged(const std::string& reason) { throw Error(ErrorKind::Format, reason); }

void Message::for_each(const std::function<void(const Field&)>& visit) const {
  with_our_errors([&] {
    pbf_reader reader(bytes_.data(), bytes_.size());
    for (std::string_view rest = bytes_; reader.next();) {
      protozero::data_view payload;
      const std::uint32_t number = reader.tag();
      if (reader.wire_type() == Wire::length_delimited) {
        payload = reader.get_view();
      } else {
        reader.skip();
      }
      const std::string_view whole = rest.substr(0, rest.size() - reader.length());
      rest.remove_prefix(whole.size());
      visit({number, whole, {payload.data(), payload.size()}});
    }
  });
}

bool Message::has(std::uint32_t field) const {
  bool found = false;
  for_each_field(bytes_, field, [&](pbf_reader& reader) {
    found = true;
    reader.skip();
  });
  return found;
}

std::int64_t Message::integer(std::uint32_t field) const {
  const std::vector<std::int64_t> values = integers(field);
  return values.empty() ? 0 : values.back();
}

std::string_view Message::text(std::uint32_t field) const {
  const std::vector<std::string_view> values = texts(field);
  return values.empty() ? std::string_view() : values.back();
}

std::vector<std::string_view> Message::texts(std::uint32_t field, std::size_t most) const {
  std::vector<std::string_view> values;
  for_each_field(bytes_, field, [&](pbf_reader& reader) {
    expect(reader, Wire::length_delimited);
    if (values.size() == most) damaged(wick::text("it has a list of over {} entries", most));
    const protozero::data_view view = reader.get_view();
    values.emplace_back(view.data(), view.size());
  });
  return values;
}

std::vector<Message> Message::messages(std::uint32_t field) const {
  const std::vector<std::string_view> values = texts(field);
  return {values.begin(), values.end()};
}

std::vector<std::int64_t> Message::integers(std::uint32_t field) const {
  return numbers(bytes_, field, Wire::varint, &pbf_reader::get_int64,
                 &pbf_reader::get_packed_int64);
}

std::vector<float> Message::floats(std::uint32_t field) const {
  return numbers(bytes_, field, Wire::fixed32, &pbf_reader::get_float,
                 &pbf_reader::get_packed_float);
}

std::vector<double> Message::doubles(std::uint32_t field) const {
  return numbers(bytes_, field, Wire::fixed64, &pbf_reader::get_double,
                 &pbf_reader::get_packed_double);
}

}  // namespace wick::onnx
