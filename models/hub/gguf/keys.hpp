// Reads a GGUF file's metadata, and notes which keys were read, so that the rest can be refused.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "io/gguf/file.hpp"
#include "models/hub/gguf/architectures.hpp"
#include "models/hub/json.hpp"

namespace wick::models::gguf {

/// Wick's own keys keep what GGUF has no key for. llama.cpp ignores them.
constexpr std::string_view kKeptFilePrefix = "wick.file.";
constexpr std::string_view kNormalizeKey = "wick.normalize_embeddings";

/// The values of the key pooling_type.
enum class PoolingType : std::uint8_t { None, Mean, Cls, Last, Rank };

/// An open GGUF file.
struct Model {
  Model(std::string path, files::GgufFile file);

  /// An unknown architecture is an error.
  [[nodiscard]] const Architecture& architecture() const;
  /// Null if there is none of that name.
  [[nodiscard]] const files::GgufTensor* tensor(std::string_view name) const;

  std::string path;
  files::GgufFile file;
  /// The metadata as one object, in which a long list is only described.
  Json metadata;
};

/// The keys that start with a prefix.
class Keys {
 public:
  Keys(const Model& model, std::string prefix) : model_(model), prefix_(std::move(prefix)) {}

  Json operator[](std::string_view key) {
    return model_.metadata[*read_.insert(prefix_ + std::string(key)).first];
  }
  /// A list of any length, or null if there is no such key.
  const files::GgufValue* list(std::string_view key, bool of_strings);
  /// Throws if there is a key that has not been read.
  void refuse_unread() const;

 private:
  const Model& model_;
  std::string prefix_;
  std::set<std::string> read_;
};

}  // namespace wick::models::gguf
