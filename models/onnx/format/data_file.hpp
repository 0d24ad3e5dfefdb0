// The one file that takes all the external data of a saved model.
#pragma once

#include "base/os/file.hpp"
#include "models/onnx/format/edits.hpp"
#include "models/onnx/format/stored_tensors.hpp"

namespace wick::onnx {

class DataFile {
 public:
  /// `name` is the new file's location. The origin must outlive this.
  DataFile(const Origin& origin, std::string name) : origin_(origin), name_(std::move(name)) {}

  /// Takes an external tensor, whose TensorProto is at `offset`. The weight is null for a constant.
  void add(const Message& tensor, int64_t offset, const Slot* weight);
  [[nodiscard]] bool is_empty() const { return parts_.empty(); }

  /// Gives each tensor its place, and adds the edits that point it there. A tensor keeps its offset
  /// where it can, so a model with one data file keeps that file's layout.
  void lay_out(std::vector<Edit>& edits);
  void write(os::AtomicFile& file) const;

 private:
  struct Part {
    Message tensor;
    const Slot* weight;
    /// Null unless the caller gave the bytes.
    const GivenTensor* given;
    std::string location;
    int64_t old_offset;
    int64_t bytes;
    int64_t new_offset = 0;
  };

  void redirect(const Part& part, std::vector<Edit>& edits) const;
  void write_values(const Part& part, os::AtomicFile& file) const;

  const Origin& origin_;
  std::string name_;
  std::vector<Part> parts_;
};

}  // namespace wick::onnx
