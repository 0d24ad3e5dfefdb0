// What the writer and the reader of checkpoints share. docs/training.md has the format, which every
// release reads.
#pragma once

#include <wick/checkpoint.hpp>

#include <map>
#include <span>

namespace wick::checkpoints {

constexpr int kVersion = 1;
constexpr const char* kVersionKey = "wick.checkpoint";
constexpr const char* kPartsKey = "wick.parts";
constexpr const char* kChecksumKey = "wick.crc32";

/// The CRC-32 of a checkpoint. Add the tensors in name order, each as its header and then its
/// bytes.
class Checksum {
 public:
  explicit Checksum(const std::map<std::string, std::string>& metadata);

  void add_header(const std::string& name, DType dtype, const Shape& shape);
  void add(std::span<const std::byte> bytes);
  [[nodiscard]] std::string hex() const;

 private:
  void add_text(const std::string& words);

  std::uint32_t crc_ = 0;
};

/// The caller's parts, and then the default generator.
std::vector<CheckpointPart> all_parts(std::vector<CheckpointPart> parts);

}  // namespace wick::checkpoints
