// The files that a commit has on the hub, and the choice of those that Wick needs.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/json.hpp"

namespace wick::models {

/// The unsharded file of each format, in the order of preference.
constexpr std::array<std::string_view, 2> kWeightFiles{"model.safetensors", "pytorch_model.bin"};

/// What a tokenizer is read from if there is no tokenizer.json.
constexpr std::array<std::string_view, 3> kVocabularyFiles{"vocab.txt", "vocab.json", "merges.txt"};
constexpr std::array<std::string_view, 5> kSentencePieceFiles{
    "spiece.model", "sentencepiece.bpe.model", "spm.model", "tokenizer.model",
    "sentencepiece.model"};

struct ListedFile {
  std::int64_t size = 0;
  /// The etag, which names the blob: the SHA-256 of an LFS file, or git's SHA-1 of another. It is
  /// empty if the hub hides it, as it does for a gated model.
  std::string hash;
};

/// Each key is a plain path.
using Listing = std::map<std::string, ListedFile, std::less<>>;

/// Adds the files on one page of the hub's tree. It refuses a path that leads out of the model, and
/// leaves out any other that is not plain.
void add_tree_page(const Json& page, Listing& listing);

/// Whether it is one of the JSON files that loaders read, in a model's folder or in a module's.
bool is_settings_file(std::string_view path);

/// Holds a file NAME.jinja for each of a model's chat templates but the default one.
inline constexpr std::string_view kChatTemplatesFolder = "additional_chat_templates";
bool is_chat_template_file(std::string_view path);

struct FileChoice {
  bool weights = true;
  /// Whether the snapshot has a file already. Weights that it has are not fetched in another
  /// format.
  std::function<bool(const std::string&)> is_cached;
  std::function<Json(const std::string&)> read_json;
  /// A GGUF file is all that is needed, with its other parts. An ONNX file replaces the weights.
  std::string named_file = {};
  /// Whether Wick can build the model of a config.json. If not, it needs the model's ONNX file.
  std::function<bool(const Json&)> is_built_in = {};
};

/// The files that Wick needs, with the weights last. It is an error if there are none, or no
/// weights where those are wanted. Only an ONNX file itself says what external data it needs.
std::vector<std::string> needed_files(const Listing& listing, const FileChoice& choice);

}  // namespace wick::models
