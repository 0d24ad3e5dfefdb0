// The bytes of an ONNX file, and where its tensors are among them.
#pragma once

#include <filesystem>
#include <functional>

#include "base/fail.hpp"
#include "io/source.hpp"
#include "models/onnx/format/message.hpp"

namespace wick::onnx {

/// A protocol buffer's own limit. A larger model keeps its weights outside.
constexpr int64_t kMaxModelBytes = (int64_t{1} << 31) - 1;

/// Fails for subgraphs and calls of functions that are nested too deep for a small stack.
void check_depth(std::size_t depth);

class ModelFile {
 public:
  explicit ModelFile(const std::filesystem::path& path);
  /// The bytes must outlive this.
  explicit ModelFile(std::span<const std::byte> bytes);

  [[nodiscard]] const files::Source& source() const { return source_; }
  /// The whole ModelProto. It is an error if the bytes cannot be one.
  [[nodiscard]] Message model() const;
  [[nodiscard]] int64_t offset_of(std::string_view part) const {
    return part.data() - bytes_.data();
  }

  /// Visits each TensorProto of the graphs, the functions and their attributes, in a fixed order.
  void for_each_tensor(const std::function<void(const Message&)>& visit) const;

  /// Calls `read`, and adds the file's name to an error about its format.
  template <class Read>
  auto with_name_in_errors(const Read& read) const {
    try {
      return read();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Format) throw;
      throw Error(error.kind(),
                  text("{} cannot be read as ONNX: {}", source_.name(), error.what()));
    }
  }

 private:
  files::Source source_;
  std::string_view bytes_;
};

}  // namespace wick::onnx
