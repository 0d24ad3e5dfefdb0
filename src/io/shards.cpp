// An index of shards: JSON whose weight_map gives the file of each tensor.
#include <nlohmann/json.hpp>

#include <filesystem>
#include <set>

#include "base/fail.hpp"
#include "io/formats.hpp"
#include "io/json.hpp"

namespace wick::files {
namespace {

using Json = nlohmann::json;
using Names = std::set<std::string>;

/// An index is untrusted, so the names in it must not lead out of its folder.
bool is_plain_file_name(std::string_view name) {
  // On Windows, "C:name" starts from another folder, though it has no slash.
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\\\0", 3)) == std::string_view::npos &&
         !std::filesystem::path(name).has_root_name();
}

std::map<std::string, Names> names_by_shard(const Json& root, const std::string& error_prefix) {
  const auto map = root.find("weight_map");
  if (map == root.end() || !map->is_object())
    fail(ErrorKind::Format, R"({}: it has no object "weight_map")", error_prefix);
  std::map<std::string, Names> shards;
  for (const auto& [name, shard] : map->items()) {
    if (!shard.is_string() || !is_plain_file_name(shard.get_ref<const std::string&>())) {
      fail(ErrorKind::Format,
           R"({}: it puts "{}" in {}, which is not the name of a file beside it)", error_prefix,
           name, shard.dump());
    }
    shards[shard.get<std::string>()].insert(name);
  }
  return shards;
}

void take_from(Catalog shard, Names wanted, Catalog& all) {
  const Names named = wanted;
  for (StoredTensor& tensor : shard.tensors) {
    if (!named.contains(tensor.name)) continue;
    wanted.erase(tensor.name);
    all.tensors.push_back(std::move(tensor));
  }
  for (UnsupportedObject& object : shard.unsupported) {
    if (object.name.empty()) fail(ErrorKind::Format, "{}", object.message);
    if (wanted.erase(object.name) > 0) all.unsupported.push_back(std::move(object));
  }
  for (const auto& entry : shard.skipped) wanted.erase(entry.first);
  if (!wanted.empty()) {
    fail(ErrorKind::Format, R"({} puts "{}" in {}, which has no such tensor)", all.source,
         *wanted.begin(), shard.source);
  }
  all.metadata.merge(shard.metadata);
  all.skipped.merge(shard.skipped);
}

}  // namespace

Catalog read_shard_index(const Source& index) {
  const std::string error_prefix = index.name() + " is not a valid index of shards";
  if (index.size() > kMaxJsonBytes)
    fail(ErrorKind::Format, "{}: it has over {} bytes", error_prefix, kMaxJsonBytes);
  std::vector<std::string> keys;
  const JsonDocument document = parse_json(index.read(0, index.size()), error_prefix, keys);
  const Json& root = *document;
  std::map<std::string, Names> shards = names_by_shard(root, error_prefix);
  if (!index.is_file())
    fail(ErrorKind::Value, "{} is an index of shards, which only its path can find", index.name());

  Catalog catalog{index.name(), "shards"};
  if (const auto given = root.find("metadata"); given != root.end() && given->is_object()) {
    for (const auto& [key, value] : given->items())
      catalog.metadata[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  // In the hub's cache each file is a link to a blob, so the index's path must stay unresolved.
  const std::filesystem::path folder = std::filesystem::path(index.name()).parent_path();
  for (auto& [file, names] : shards) {
    const auto shard =
        std::make_shared<Source>((folder / file).string(), index.mapping() != nullptr);
    catalog.shards.push_back(shard->name());
    take_from(read_single_file(shard), std::move(names), catalog);
  }
  return catalog;
}

}  // namespace wick::files
