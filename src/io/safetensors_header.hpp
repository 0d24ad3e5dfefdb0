// The JSON header of a safetensors file.
#pragma once

#include <wick/dtype.hpp>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/sizes.hpp"

namespace wick::safetensors {

constexpr int64_t kLongestHeader = 100'000'000;

struct Record {
  std::string name;
  DType dtype;
  Shape shape;
  /// In bytes, from the end of the header.
  int64_t begin;
  int64_t end;
};

struct Header {
  std::vector<Record> records;
  std::map<std::string, std::string> metadata;
};

/// Also checks that the records tile exactly `data_bytes`. Errors name `source`.
Header parse_header(std::string_view json, int64_t data_bytes, const std::string& source);

/// Padded with spaces to a multiple of 8 bytes.
std::string format_header(const Header& header);

}  // namespace wick::safetensors
