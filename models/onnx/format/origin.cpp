#include "models/onnx/format/origin.hpp"

#include "models/onnx/format/external_data.hpp"
#include "models/onnx/format/tensor_values.hpp"

namespace wick::onnx {
namespace {

std::size_t hash_of_start(const files::Source& file) {
  constexpr int64_t kHashedBytes = 1 << 16;
  std::string start(std::min(file.size(), kHashedBytes), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  return std::hash<std::string>()(start);
}

std::vector<int64_t> tensor_offsets(const ModelFile& file) {
  std::vector<int64_t> offsets;
  file.for_each_tensor(
      [&](const Message& tensor) { offsets.push_back(file.offset_of(tensor.bytes())); });
  return offsets;
}

std::string without_weights(const ModelFile& file, const Program& program) {
  const std::map<int64_t, const Slot*> weights = weights_by_offset(program);
  std::vector<Edit> edits;
  file.for_each_tensor([&](const Message& tensor) {
    if (weights.contains(file.offset_of(tensor.bytes())) && !location_of(tensor))
      replace_values(tensor, nullptr, edits);
  });
  const EditedMessage edited(file.model(), std::move(edits));
  std::string bytes;
  bytes.reserve(edited.size());
  edited.write([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

void keep_skeleton(const ModelFile& file, Program& program) {
  Origin& origin = *program.origin;
  origin.skeleton = without_weights(file, program);
  const std::vector<int64_t> before = tensor_offsets(file);
  const std::vector<int64_t> after = tensor_offsets(ModelFile(files::bytes_in(origin.skeleton)));
  std::map<int64_t, int64_t> moves;
  for (std::size_t i = 0; i < before.size(); ++i) moves.emplace(before[i], after.at(i));
  const auto moved = [&](int64_t offset) { return moves.contains(offset) ? moves.at(offset) : -1; };
  for (Slot& slot : program.slots) slot.offset = moved(slot.offset);
  for (auto& [offset, tensor] : std::exchange(origin.given_tensors, {}))
    origin.given_tensors.emplace(moved(offset), std::move(tensor));
}

}  // namespace

FileStamp::FileStamp(const files::Source& file) : size(file.size()), hash(hash_of_start(file)) {
  // A failure here shows as a changed file, and only if the model is saved.
  std::error_code ignored;
  path = std::filesystem::absolute(file.name(), ignored);
  time = std::filesystem::last_write_time(path, ignored);
}

void FileStamp::check() const {
  std::error_code ignored;
  const bool exists = std::filesystem::exists(path, ignored);
  if (exists) {
    const FileStamp now{files::Source(path.string(), false)};
    if (now.size == size && now.time == time && now.hash == hash) return;
  }
  fail(
      ErrorKind::Io,
      "cannot save a copy of {}, which has {} since the model was loaded: save the state dict, and "
      "load that into the model from a good file",
      path.string(), exists ? "changed" : "gone");
}

std::map<int64_t, const Slot*> weights_by_offset(const Program& program) {
  std::map<int64_t, const Slot*> weights;
  for (const Slot& slot : program.slots) {
    if (is_weight(slot) && slot.offset >= 0 && slot.copy_of == kAbsent)
      weights.emplace(slot.offset, &slot);
  }
  return weights;
}

void keep_origin(const ModelFile& file, Program& program) {
  const std::map<int64_t, const Slot*> weights = weights_by_offset(program);
  for (auto& [offset, tensor] : program.origin->given_tensors) {
    if (!weights.contains(offset)) tensor.copy.assign(tensor.view.begin(), tensor.view.end());
    tensor.view = {};
  }
  if (file.source().is_file()) {
    program.origin->file.emplace(file.source());
  } else {
    file.with_name_in_errors([&] { keep_skeleton(file, program); });
  }
}

}  // namespace wick::onnx
