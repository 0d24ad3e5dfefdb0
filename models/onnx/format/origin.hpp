// What a model remembers of the files that it came from, so that it can write a copy of them.
#pragma once

#include "models/onnx/format/model_file.hpp"
#include "models/onnx/program.hpp"

namespace wick::onnx {

/// Tells whether a file is still the one that was loaded, without reading all of it.
struct FileStamp {
  explicit FileStamp(const files::Source& file);

  /// Fails unless the file at `path` is there, and unchanged.
  void check() const;

  std::filesystem::path path;
  int64_t size;
  std::filesystem::file_time_type time;
  /// Of its first bytes, since two writes may fall within one tick of the file system's clock.
  std::size_t hash;
};

/// An external tensor that the caller gave in memory.
struct GivenTensor {
  /// The caller's bytes, which last only while the model loads.
  std::span<const std::byte> view;
  /// A copy of them, unless the tensor is a weight.
  std::vector<std::byte> copy;
};

struct Origin {
  /// The model's file, unless it was loaded from memory.
  std::optional<FileStamp> file;
  /// For a model from memory, its bytes without the values of its weights.
  std::string skeleton;
  /// By their normal locations.
  std::map<std::string, FileStamp> data_files;
  /// By the offsets of their TensorProtos.
  std::map<int64_t, GivenTensor> given_tensors;
  /// The values in the file of each tensor that others were untied from.
  std::map<Id, Tensor> tied_values;
};

inline bool is_weight(const Slot& slot) {
  return slot.role == Role::Parameter || slot.role == Role::Buffer;
}

/// The parameters and buffers that have a TensorProto of their own, by its offset.
std::map<int64_t, const Slot*> weights_by_offset(const Program& program);

/// Completes the program's origin, once its weights are known. For a model from memory, the offsets
/// are then those in the skeleton.
void keep_origin(const ModelFile& file, Program& program);

}  // namespace wick::onnx
