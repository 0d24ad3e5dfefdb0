#include "models/hub/listing.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <set>

#include "base/fail.hpp"
#include "io/gguf/file.hpp"
#include "models/hub/gguf/source.hpp"
#include "models/hub/names.hpp"
#include "models/hub/onnx_files.hpp"
#include "models/hub/shard_index.hpp"

namespace wick::models {
namespace {

constexpr auto kSettingsFiles = std::to_array<std::string_view>({
    "adapter_config.json",
    "added_tokens.json",
    "config.json",
    "config_sentence_transformers.json",
    "generation_config.json",
    "modules.json",
    "preprocessor_config.json",
    "processor_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
});

/// Whether the path leaves its folder on any platform.
bool leads_out(std::string path) {
  std::ranges::replace(path, '\\', '/');
  const bool has_root = path.starts_with('/') || path.find(':') == 1;
  return has_root || ('/' + path + '/').find("/../") != std::string::npos;
}

/// The start of a path such as "1_Pooling/config.json", with its slash, if that is the folder of a
/// module of sentence-transformers. Other folders hold other formats, or checkpoints.
std::string_view module_folder(std::string_view path) {
  const std::size_t digits = path.find_first_not_of("0123456789");
  if (digits == 0 || digits == std::string_view::npos || path[digits] != '_') return {};
  return path.substr(0, path.find('/') + 1);
}

std::vector<std::string> weight_files(const Listing& listing, const std::string& folder,
                                      const FileChoice& choice) {
  for (const std::string_view format : kWeightFiles) {
    const std::string whole = text("{}{}", folder, format);
    if (listing.contains(whole) && choice.is_cached(whole)) return {whole};
  }
  for (const std::string_view format : kWeightFiles) {
    const std::string whole = text("{}{}", folder, format);
    if (listing.contains(whole)) return {whole};
    const std::string index = text("{}{}", whole, kIndexSuffix);
    if (!listing.contains(index)) continue;
    std::vector<std::string> files{index};
    const Json contents = choice.read_json(index);
    for (const auto& [shard, tensors] : tensors_by_shard(contents)) {
      if (!listing.contains(folder + shard))
        contents["weight_map"][*tensors.begin()].refuse("which is not a file of the model");
      files.push_back(folder + shard);
    }
    return files;
  }
  return {};
}

/// A sentence to follow an error, or nothing if the repository has no GGUF files.
std::string gguf_advice(const Listing& listing) {
  std::vector<std::string> paths;
  for (const auto& [path, file] : listing) {
    if (gguf::has_extension(path)) paths.push_back(path);
  }
  if (paths.empty()) return "";
  return ". To get a GGUF file, put a slash and one of these after the name: " +
         quoted_names(paths);
}

std::string other_formats_advice(const Listing& listing) {
  std::vector<std::string> paths;
  for (const auto& [path, file] : listing) paths.push_back(path);
  return gguf_advice(listing) + onnx_advice(paths);
}

/// The files that hold the model's own network: its weights, or else an ONNX file.
std::vector<std::string> network_files(const Listing& listing, const FileChoice& choice) {
  if (!choice.named_file.empty()) return {choice.named_file};
  const std::optional<std::string> onnx =
      default_onnx_file([&](const std::string& path) { return listing.contains(path); });
  if (onnx && choice.is_built_in &&
      !(listing.contains("config.json") && choice.is_built_in(choice.read_json("config.json"))))
    return {*onnx};
  std::vector<std::string> weights = weight_files(listing, "", choice);
  return weights.empty() && onnx ? std::vector{*onnx} : weights;
}

/// The files of a tokenizer that has no tokenizer.json.
std::vector<std::string> vocabulary_files(const Listing& listing, const std::string& folder) {
  std::vector<std::string> files;
  if (listing.contains(folder + "tokenizer.json")) return files;
  for (const std::string_view name : kVocabularyFiles) files.push_back(text("{}{}", folder, name));
  for (const std::string_view name : kSentencePieceFiles)
    files.push_back(text("{}{}", folder, name));
  std::erase_if(files, [&](const std::string& path) { return !listing.contains(path); });
  return files;
}

std::vector<std::string> parts_of_gguf(const Listing& listing, const std::string& file) {
  std::vector<std::string> parts = files::gguf_parts(file);
  for (const std::string& part : parts) {
    if (!listing.contains(part))
      fail(ErrorKind::Format, "it has no file {}{}", part, gguf_advice(listing));
  }
  return parts;
}

}  // namespace

void add_tree_page(const Json& page, Listing& listing) {
  constexpr std::size_t kMaxFiles = 100'000;
  // The sizes of that many files can be added without overflow.
  constexpr std::int64_t kMaxFileBytes = std::int64_t{1} << 46;
  if (!page.is_array()) page.refuse("but it must be a list of files");
  for (const Json& entry : page.items()) {
    const std::string path = entry["path"].string();
    if (leads_out(path)) entry["path"].refuse("which leads out of the model's folder");
    if (entry["type"].view() != "file" || !is_plain_path(path)) continue;

    const bool is_lfs = !entry["lfs"].is_null();
    const Json blob = is_lfs ? entry["lfs"] : entry;
    ListedFile file{blob["size"].integer(), blob["oid"].string()};
    if (file.size < 0 || file.size > kMaxFileBytes) blob["size"].refuse("which no file can have");
    if (file.hash.find_first_not_of('*') == std::string::npos) {
      file.hash.clear();
    } else if (!is_digest(file.hash, is_lfs ? kSha256Digits : kSha1Digits)) {
      blob["oid"].refuse("which is not a hash");
    }
    listing[path] = std::move(file);
    if (listing.size() > kMaxFiles) fail(ErrorKind::Format, "it has over {} files", kMaxFiles);
  }
}

bool is_settings_file(std::string_view path) {
  const std::string_view name = path.substr(module_folder(path).size());
  // Besides sentence_bert_config.json, old models have one such name for each family.
  const bool is_of_sentences = name.starts_with("sentence_") && name.ends_with("_config.json") &&
                               name.find('/') == std::string_view::npos;
  return is_of_sentences || std::ranges::find(kSettingsFiles, name) != kSettingsFiles.end();
}

bool is_chat_template_file(std::string_view path) {
  return path == "chat_template.jinja" || path == "chat_template.json" ||
         (path.ends_with(".jinja") && path.substr(0, path.rfind('/')) == kChatTemplatesFolder);
}

std::vector<std::string> needed_files(const Listing& listing, const FileChoice& choice) {
  const std::string& named = choice.named_file;
  if (gguf::has_extension(named)) return parts_of_gguf(listing, named);
  if (!named.empty() && !listing.contains(named))
    fail(ErrorKind::Format, "it has no file {}{}", named, other_formats_advice(listing));
  const std::string root =
      model_folder_of_onnx(named, [&](const std::string& path) { return listing.contains(path); });
  std::vector<std::string> files;
  std::set<std::string> folders{root};
  for (const auto& [path, file] : listing) {
    if (!path.starts_with(root)) continue;
    const std::string_view inner = std::string_view(path).substr(root.size());
    if (is_settings_file(inner) || is_chat_template_file(path)) files.push_back(path);
    folders.insert(text("{}{}", root, module_folder(inner)));
  }
  for (const std::string& folder : folders)
    std::ranges::move(vocabulary_files(listing, folder), std::back_inserter(files));
  if (files.empty() && named.empty())
    fail(ErrorKind::Format, "it has no config.json and no tokenizer{}",
         other_formats_advice(listing));
  if (!choice.weights) return files;

  const std::size_t without_weights = files.size();
  for (const std::string& folder : folders) {
    std::ranges::move(
        folder == root ? network_files(listing, choice) : weight_files(listing, folder, choice),
        std::back_inserter(files));
  }
  // PEFT's adapter lies beside its base model, or alone.
  if (listing.contains("adapter_model.safetensors"))
    files.emplace_back("adapter_model.safetensors");
  if (files.size() == without_weights) {
    fail(ErrorKind::Format,
         "it has neither {} nor {}. For its tokenizer alone, turn off the option weights "
         "(--no-weights){}",
         kWeightFiles[0], kWeightFiles[1], other_formats_advice(listing));
  }
  return files;
}

}  // namespace wick::models
