#include "models/onnx/format/writer.hpp"

#include <algorithm>

#include "base/os/folder.hpp"
#include "base/thread_state.hpp"
#include "io/file_kinds.hpp"
#include "models/onnx/format/data_file.hpp"
#include "models/onnx/format/external_data.hpp"
#include "models/onnx/format/reader.hpp"
#include "models/onnx/format/tensor_values.hpp"

namespace wick::onnx {
namespace {

std::vector<const FileStamp*> files_of(const Origin& origin) {
  std::vector<const FileStamp*> stamps;
  if (origin.file) stamps.push_back(&*origin.file);
  for (const auto& entry : origin.data_files) stamps.push_back(&entry.second);
  return stamps;
}

void check_target(const Origin& origin, const std::filesystem::path& path) {
  std::error_code ignored;
  for (const FileStamp* stamp : files_of(origin)) {
    if (!std::filesystem::equivalent(stamp->path, path, ignored)) continue;
    fail(ErrorKind::Io, "cannot write {}: the model was loaded from it. Choose another name",
         path.string());
  }
  if (os::is_in_hub_cache(std::filesystem::canonical(path.parent_path() / ".", ignored).string())) {
    fail(ErrorKind::Io,
         "cannot write {}: it is in the Hugging Face cache, which other programs share. Choose "
         "another folder",
         path.string());
  }
}

/// The fields of a graph that store a vector. An old file must list it among the inputs too.
std::string vector_fields(std::string_view name, const Tensor& like, std::string_view values,
                          bool is_input) {
  namespace number = field::value;
  const auto code = static_cast<int64_t>(element_type_of(like.dtype()));
  std::string fields =
      bytes_field(field::graph::kInitializers, integer_field(field::tensor::kDims, like.numel()) +
                                                   integer_field(field::tensor::kType, code) +
                                                   bytes_field(field::tensor::kName, name) +
                                                   bytes_field(field::tensor::kRaw, values));
  if (!is_input) return fields;
  const std::string shape = bytes_field(number::kDims, integer_field(number::kSize, like.numel()));
  const std::string type =
      bytes_field(number::kTensorType,
                  integer_field(number::kElementType, code) + bytes_field(number::kShape, shape));
  return fields + bytes_field(field::graph::kInputs,
                              bytes_field(number::kName, name) + bytes_field(number::kType, type));
}

/// Vectors that the file stores once, and names again through Identity nodes, were untied on
/// loading. Once any of them differ, each of those nodes is replaced by an initializer.
void store_untied_vectors(const Program& program, const Message& model, std::vector<Edit>& edits) {
  const std::map<Id, Tensor>& originals = program.origin->tied_values;
  const auto bytes_of = [&](const Slot& slot, Id source) {
    const Tensor& original = originals.at(source);
    return raw_bytes(is_weight(slot) ? slot : Slot{slot.name, slot.role, original},
                     original.dtype());
  };
  std::set<Id> diverged;
  std::map<std::string_view, const Slot*> copies;
  for (const Slot& slot : program.slots) {
    if (slot.copy_of == kAbsent) continue;
    copies.emplace(slot.name, &slot);
    if (bytes_of(slot, slot.copy_of) != bytes_of(program.slots[slot.copy_of], slot.copy_of))
      diverged.insert(slot.copy_of);
  }
  const bool is_old = model.integer(field::model::kIrVersion) < kFirstIrWithDefaults;
  model.message(field::model::kGraph).for_each([&](const Field& node) {
    if (node.number != field::graph::kNodes) return;
    const auto outputs = Message(node.payload).texts(field::node::kOutputs);
    const auto copy = outputs.empty() ? copies.end() : copies.find(outputs[0]);
    if (copy == copies.end() || !diverged.contains(copy->second->copy_of)) return;
    const Slot& slot = *copy->second;
    edits.push_back({node.whole, vector_fields(slot.name, originals.at(slot.copy_of),
                                               bytes_of(slot, slot.copy_of), is_old)});
  });
}

std::vector<Edit> edits_for(const Program& program, const ModelFile& file, DataFile& data) {
  const std::map<int64_t, const Slot*> weights = weights_by_offset(program);
  std::vector<Edit> edits;
  file.for_each_tensor([&](const Message& tensor) {
    const int64_t offset = file.offset_of(tensor.bytes());
    const Slot* weight = weights.contains(offset) ? weights.at(offset) : nullptr;
    if (weight != nullptr && weight->tensor.shape() != TensorHeader(tensor).shape) {
      fail(ErrorKind::Shape, R"("{}" is {} in the model but {} in {})", weight->name,
           weight->tensor.shape(), TensorHeader(tensor).shape, program.source);
    }
    if (location_of(tensor)) {
      data.add(tensor, offset, weight);
    } else if (weight != nullptr) {
      replace_values(tensor, weight, edits);
    }
  });
  data.lay_out(edits);
  store_untied_vectors(program, file.model(), edits);
  return edits;
}

}  // namespace

void write_copy(const Program& program, const std::filesystem::path& path) {
  const Origin& origin = *program.origin;
  files::refuse_other_format_name(path.string(), ".onnx");
  check_target(origin, path);
  for (const FileStamp* stamp : files_of(origin)) stamp->check();
  const ModelFile file =
      origin.file ? ModelFile(origin.file->path) : ModelFile(files::bytes_in(origin.skeleton));
  const std::filesystem::path data_path = path.string() + ".data";
  DataFile data(origin, data_path.filename().string());
  const EditedMessage model(file.model(), edits_for(program, file, data));
  if (model.size() > kMaxModelBytes)
    fail(ErrorKind::Io, "cannot write {}: it would be over 2 GiB", path.string());

  os::AtomicFile model_file(path.string());
  model.write([&](std::string_view piece) {
    check_cancellation();
    model_file.write(piece.data(), static_cast<int64_t>(piece.size()));
  });
  // The model comes last, so that it never names data that is not there yet.
  if (!data.is_empty()) {
    check_target(origin, data_path);
    os::AtomicFile data_file(data_path.string());
    data.write(data_file);
    data_file.commit();
  }
  model_file.commit();
}

}  // namespace wick::onnx
