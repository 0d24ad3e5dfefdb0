// The fields of a protocol buffer, by number.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::onnx {

/// Thrown with the reason that a file cannot be read. The reader adds the file's name.
[[noreturn]] void damaged(const std::string& reason);

/// The limit on a list of nodes, names or other parts of a graph.
constexpr std::size_t kMaxRepeats = 1 << 20;
/// The limit on a list of strings that is data. A tree ensemble has one string for each node.
constexpr std::size_t kMaxStrings = 1 << 27;

struct Field {
  std::uint32_t number;
  /// All its bytes, from its tag on.
  std::string_view whole;
  /// What follows its length. It is empty for a field that has none.
  std::string_view payload;
};

/// A view of a protobuf message's bytes. Each accessor scans them again, skipping nested messages.
class Message {
 public:
  explicit Message(std::string_view bytes = {}) : bytes_(bytes) {}

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  void for_each(const std::function<void(const Field&)>& visit) const;

  [[nodiscard]] bool has(std::uint32_t field) const;
  /// Where a field comes more than once, these give the last. A missing one is 0 or empty.
  [[nodiscard]] std::int64_t integer(std::uint32_t field) const;
  [[nodiscard]] std::string_view text(std::uint32_t field) const;
  [[nodiscard]] Message message(std::uint32_t field) const { return Message(text(field)); }

  [[nodiscard]] std::vector<std::string_view> texts(std::uint32_t field,
                                                    std::size_t most = kMaxRepeats) const;
  [[nodiscard]] std::vector<Message> messages(std::uint32_t field) const;
  /// These accept both the packed and the unpacked encoding.
  [[nodiscard]] std::vector<std::int64_t> integers(std::uint32_t field) const;
  [[nodiscard]] std::vector<float> floats(std::uint32_t field) const;
  [[nodiscard]] std::vector<double> doubles(std::uint32_t field) const;

 private:
  std::string_view bytes_;
};

}  // namespace wick::onnx
