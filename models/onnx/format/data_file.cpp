#include "models/onnx/format/data_file.hpp"

#include <algorithm>

#include "base/thread_state.hpp"
#include "models/onnx/format/external_data.hpp"
#include "models/onnx/format/tensor_values.hpp"

namespace wick::onnx {
namespace {

/// onnx.proto advises offsets that are multiples of a page, for mapping.
constexpr int64_t kPageBytes = 4096;
constexpr int64_t kCopiedBytes = 1 << 22;

std::string entry_field(std::string_view key, std::string_view value) {
  return bytes_field(field::tensor::kExternal, bytes_field(field::entry::kKey, key) +
                                                   bytes_field(field::entry::kValue, value));
}

}  // namespace

void DataFile::add(const Message& tensor, int64_t offset, const Slot* weight) {
  const std::string location = normal_location(location_of(tensor).value());
  const auto given = origin_.given_tensors.find(offset);
  const bool is_given = given != origin_.given_tensors.end();
  // Loading never opened the data of a function that nothing calls.
  if (!is_given && !origin_.data_files.contains(location)) return;
  const TensorHeader header(tensor);
  if (header.type == ElementType::String) return;
  const Part part{tensor,
                  weight,
                  is_given ? &given->second : nullptr,
                  location,
                  external_number(tensor, "offset").value_or(0),
                  header.bytes()};
  if (!is_given && part.old_offset > origin_.data_files.at(location).size - part.bytes) return;
  parts_.push_back(part);
}

void DataFile::lay_out(std::vector<Edit>& edits) {
  std::ranges::stable_sort(parts_, {}, [](const Part& part) {
    return std::tie(part.location, part.old_offset, part.bytes);
  });
  int64_t end = 0;
  for (Part& part : parts_) {
    part.new_offset = part.old_offset >= end ? part.old_offset : round_up(end, kPageBytes);
    end = part.new_offset + part.bytes;
    redirect(part, edits);
  }
}

void DataFile::redirect(const Part& part, std::vector<Edit>& edits) const {
  part.tensor.for_each([&](const Field& entry) {
    if (entry.number != field::tensor::kExternal) return;
    const std::string_view key = Message(entry.payload).text(field::entry::kKey);
    if (key == "checksum") edits.push_back({entry.whole});
    if (key == "offset")
      edits.push_back({entry.whole, entry_field(key, std::to_string(part.new_offset))});
    if (key != "location") return;
    std::string bytes = entry_field(key, name_);
    if (!external_number(part.tensor, "offset"))
      bytes += entry_field("offset", std::to_string(part.new_offset));
    if (!external_number(part.tensor, "length"))
      bytes += entry_field("length", std::to_string(part.bytes));
    edits.push_back({entry.whole, std::move(bytes)});
  });
}

void DataFile::write(os::AtomicFile& file) const {
  const std::vector<std::byte> padding(kPageBytes);
  int64_t end = 0;
  for (const Part& part : parts_) {
    for (; end < part.new_offset; end += kPageBytes)
      file.write(padding.data(), std::min(part.new_offset - end, kPageBytes));
    check_cancellation();
    write_values(part, file);
    end = part.new_offset + part.bytes;
  }
}

void DataFile::write_values(const Part& part, os::AtomicFile& file) const {
  if (part.weight != nullptr) {
    file.write(raw_bytes(*part.weight, TensorHeader(part.tensor).dtype).data(), part.bytes);
  } else if (part.given != nullptr) {
    file.write(part.given->copy.data(), std::ssize(part.given->copy));
  } else {
    const os::InputFile source(origin_.data_files.at(part.location).path.string());
    std::vector<std::byte> piece(std::min(part.bytes, kCopiedBytes));
    for (int64_t done = 0; done < part.bytes; done += kCopiedBytes) {
      const int64_t count = std::min(part.bytes - done, kCopiedBytes);
      source.read_at(part.old_offset + done, piece.data(), count);
      file.write(piece.data(), count);
    }
  }
}

}  // namespace wick::onnx
