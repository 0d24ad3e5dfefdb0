// Changes to single fields of a protocol buffer, at any depth. All other bytes stay as they are.
#pragma once

#include <functional>

#include "models/onnx/format/message.hpp"

namespace wick::onnx {

void append_varint(std::string& bytes, std::uint64_t value);
/// The encodings of whole fields.
std::string integer_field(std::uint32_t number, std::int64_t value);
std::string bytes_field(std::uint32_t number, std::string_view payload);

/// What precedes a payload of `size` bytes.
std::string field_header(std::uint32_t number, std::int64_t size);

/// Replaces one field with any number of others.
struct Edit {
  /// The field, with its tag. It is a view of the message.
  std::string_view old;
  std::string bytes = {};
  /// More bytes, which follow those. They are made only as they are written, to spare memory.
  std::function<std::string()> rest = {};
  std::int64_t rest_size = 0;
};

class EditedMessage {
 public:
  /// No two edits may overlap. The lengths of the messages around them are corrected.
  EditedMessage(const Message& message, std::vector<Edit> edits);

  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Gives all the bytes to `sink`, in pieces.
  void write(const std::function<void(std::string_view)>& sink) const;

 private:
  std::string_view bytes_;
  std::vector<Edit> edits_;
  std::int64_t size_;
};

}  // namespace wick::onnx
