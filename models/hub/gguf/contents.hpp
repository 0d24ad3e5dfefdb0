// What `convert_to_gguf` puts in a file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/fail.hpp"
#include "io/gguf/file.hpp"

namespace wick::models::gguf {

struct Contents {
  void set_text(const std::string& key, std::string_view value) {
    metadata[key] = files::GgufValue::of_string(value);
  }
  void set_flag(const std::string& key, bool value) {
    metadata[key] = files::GgufValue::of_flag(value);
  }
  void set_count(const std::string& key, std::int64_t value) {
    metadata[key] =
        files::GgufValue::of_number(files::GgufValue::Kind::U32, static_cast<double>(value));
  }
  void set_number(const std::string& key, double value) {
    metadata[key] = files::GgufValue::of_number(files::GgufValue::Kind::F32, value);
  }

  files::GgufMetadata metadata;
  std::vector<files::GgufOutput> tensors;
};

/// Throws an error that says that GGUF cannot hold a model with `feature`.
[[noreturn]] inline void refuse_feature(std::string_view feature) {
  fail(ErrorKind::Value, "GGUF cannot hold this model, which has {}", feature);
}

}  // namespace wick::models::gguf
