#include "models/hub/cache.hpp"

#include <wick/file.hpp>
#include <wick/json.hpp>
#include <wick/models/pretrained.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <fstream>
#include <iomanip>

#include "base/fail.hpp"
#include "io/gguf/file.hpp"
#include "models/hub/environment.hpp"
#include "models/hub/file_source.hpp"
#include "models/hub/gguf/source.hpp"
#include "models/hub/onnx_files.hpp"

namespace wick::models {
namespace {

namespace fs = std::filesystem;

/// huggingface_hub's own listings are in "trees". Wick writes none there, because one would make
/// `snapshot_download` refuse, when it is offline, a snapshot that has only the files Wick needs.
constexpr const char* kNotesFolder = "wick";

}  // namespace

CacheEntry::CacheEntry(std::string_view repository) {
  std::string name = "models--";
  for (const char c : repository) name += c == '/' ? std::string("--") : std::string(1, c);
  folder_ = cache_folder() / name;
}

fs::path CacheEntry::locks() const { return folder_.parent_path() / ".locks" / folder_.filename(); }

fs::path CacheEntry::notes() const { return folder_ / kNotesFolder; }

std::optional<fs::path> CacheEntry::find(const std::string& revision) const {
  std::string commit = is_commit(revision) ? revision : "";
  if (commit.empty()) std::ifstream(refs() / revision) >> std::setw(kSha256Digits) >> commit;
  std::error_code ignored;
  if (!is_plain_path(commit) || !is_directory(snapshots() / commit, ignored)) return std::nullopt;
  return snapshots() / commit;
}

std::optional<fs::path> CacheEntry::find_or_only(const HubName& name) const {
  if (auto snapshot = find(name.revision); snapshot || name.is_pinned) return snapshot;
  const std::vector<std::string> all = commits();
  return all.size() == 1 ? find(all[0]) : std::nullopt;
}

std::vector<std::string> CacheEntry::commits() const {
  std::vector<std::string> names = disk_source()->names_in(snapshots().string());
  std::erase_if(names, [](const std::string& name) { return !is_commit(name); });
  std::ranges::sort(names);
  return names;
}

std::optional<Listing> known_listing(const fs::path& snapshot) {
  const auto disk = disk_source();
  for (const char* folder : {kNotesFolder, "trees"}) {
    const fs::path note = snapshot.parent_path().parent_path() / folder / snapshot.filename();
    if (!disk->has(note.string() + ".json")) continue;
    try {
      Listing listing;
      disk->json(note.string() + ".json")["files"].each_member(
          [&](const std::string& path, const Json& /*details*/) {
            if (is_plain_path(path)) listing[path] = {};
          });
      if (!listing.empty()) return listing;
    } catch (const Error& error) {
      // A note that is damaged, or of a later format, must not keep a model from loading.
      if (error.kind() == ErrorKind::Memory) throw;
    }
  }
  return std::nullopt;
}

std::string listing_note(const Listing& listing) {
  std::string files;
  for (const auto& [path, file] : listing)
    files += text("{}\n{}: {{}}", files.empty() ? "" : ",", json_string(path));
  return R"({"files": {)" + files + "\n}}\n";
}

std::string download_advice(std::string_view name, Download files) {
  return text("run `wick download {}{}`, or call hub.Download in Go", name,
              files == Download::Settings ? " --no-weights" : "");
}

fs::path find_model(std::string_view name) { return find_model(name, Download::Everything); }

fs::path find_model(std::string_view name, Download files) {
  std::error_code ignored;
  if (fs::is_directory(name, ignored)) return name;
  if (fs::exists(name, ignored)) {
    // Some programs keep GGUF files under the names of their hashes.
    if (fs::is_regular_file(name, ignored) && (gguf::has_extension(name) || is_onnx_name(name) ||
                                               read_file(name, 4) == wick::files::kGgufMagic))
      return name;
    fail(ErrorKind::Io,
         "{} is a file: give the folder that has the model's config.json, or a GGUF or ONNX file",
         name);
  }
  const std::optional<HubName> parts = HubName::parse(name);
  const bool is_file =
      parts ? !parts->file.empty() : gguf::has_extension(name) || is_onnx_name(name);
  const char* kind = is_file ? "file" : "folder";
  if (!parts) fail(ErrorKind::Io, R"(there is no {} "{}")", kind, name);
  const CacheEntry entry(parts->repository);
  // A GGUF file holds its own tokenizer, but an ONNX file only shows where to find one.
  const Download needed = gguf::has_extension(parts->file) ? Download::Everything : files;
  if (const auto snapshot = entry.find_or_only(*parts)) {
    if (!is_file) return *snapshot;
    if (needed == Download::Settings || fs::is_regular_file(*snapshot / parts->file, ignored))
      return *snapshot / parts->file;
  } else if (const auto commits = entry.commits(); !commits.empty() && !parts->is_pinned) {
    fail(ErrorKind::Io,
         R"(the cache has several revisions of {}, but not main. Put "@" and one of {} after the )"
         "name, or {}",
         name, quoted_names(commits), download_advice(name, needed));
  }
  fail(ErrorKind::Io, R"("{}" is neither a {} nor a model in {}. To get it, {})", name, kind,
       cache_folder().string(), download_advice(name, needed));
}

}  // namespace wick::models
