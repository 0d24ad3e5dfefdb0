#include "models/onnx/format/edits.hpp"

#include <protozero/buffer_string.hpp>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>

#include <algorithm>
#include <span>

namespace wick::onnx {
namespace {

std::string tag_of(std::uint32_t number, protozero::pbf_wire_type wire) {
  std::string bytes;
  append_varint(bytes, protozero::tag_and_type(number, wire));
  return bytes;
}

/// Moves the edits, which are sorted and inside the message, to `all`. Before those inside a field
/// it puts one for that field's length. Returns how many bytes the message gains.
std::int64_t add_with_lengths(const Message& message, std::span<Edit> edits,
                              std::vector<Edit>& all) {
  std::int64_t growth = 0;
  message.for_each([&](const Field& field) {
    const auto after = std::ranges::find_if(edits, [&](const Edit& edit) {
      return edit.old.data() >= field.whole.data() + field.whole.size();
    });
    const std::span<Edit> inside(edits.begin(), after);
    edits = edits.subspan(inside.size());
    if (inside.empty()) return;
    const std::size_t place = all.size();
    if (inside[0].old.data() == field.whole.data()) {
      all.push_back(std::move(inside[0]));
    } else {
      const std::string_view header =
          field.whole.substr(0, field.whole.size() - field.payload.size());
      all.push_back({header});
      const std::int64_t inner = add_with_lengths(Message(field.payload), inside, all);
      all[place].bytes = inner == 0 ? std::string(header)
                                    : field_header(field.number, std::ssize(field.payload) + inner);
      growth += inner;
    }
    growth += std::ssize(all[place].bytes) + all[place].rest_size - std::ssize(all[place].old);
  });
  return growth;
}

}  // namespace

void append_varint(std::string& bytes, std::uint64_t value) {
  protozero::add_varint_to_buffer(&bytes, value);
}

std::string integer_field(std::uint32_t number, std::int64_t value) {
  std::string bytes = tag_of(number, protozero::pbf_wire_type::varint);
  append_varint(bytes, value);
  return bytes;
}

std::string field_header(std::uint32_t number, std::int64_t size) {
  std::string bytes = tag_of(number, protozero::pbf_wire_type::length_delimited);
  append_varint(bytes, size);
  return bytes;
}

std::string bytes_field(std::uint32_t number, std::string_view payload) {
  return field_header(number, std::ssize(payload)).append(payload);
}

EditedMessage::EditedMessage(const Message& message, std::vector<Edit> edits)
    : bytes_(message.bytes()), size_(std::ssize(bytes_)) {
  std::ranges::sort(edits, {}, [](const Edit& edit) { return edit.old.data(); });
  size_ += add_with_lengths(message, edits, edits_);
}

void EditedMessage::write(const std::function<void(std::string_view)>& sink) const {
  std::size_t done = 0;
  for (const Edit& edit : edits_) {
    const std::size_t start = edit.old.data() - bytes_.data();
    sink(bytes_.substr(done, start - done));
    sink(edit.bytes);
    if (edit.rest) sink(edit.rest());
    done = start + edit.old.size();
  }
  sink(bytes_.substr(done));
}

}  // namespace wick::onnx
