// The layout that huggingface_hub keeps its downloads in.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/listing.hpp"
#include "models/hub/names.hpp"

namespace wick::models {

/// The paths of one repository in the cache. Each argument must be a plain path.
class CacheEntry {
 public:
  explicit CacheEntry(std::string_view repository);

  [[nodiscard]] std::filesystem::path blobs() const { return folder_ / "blobs"; }
  [[nodiscard]] std::filesystem::path refs() const { return folder_ / "refs"; }
  [[nodiscard]] std::filesystem::path snapshots() const { return folder_ / "snapshots"; }
  [[nodiscard]] std::filesystem::path locks() const;
  /// Wick's own folder, for listings and for what is not yet in its place. Other tools ignore it.
  [[nodiscard]] std::filesystem::path notes() const;

  /// The snapshot of a branch, a tag or a commit, if there is one.
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& revision) const;
  /// As above, but a name with no revision takes the only snapshot if "main" has none. A download
  /// of a commit or a tag leaves the cache so.
  [[nodiscard]] std::optional<std::filesystem::path> find_or_only(const HubName& name) const;
  /// The commits that have a snapshot, sorted.
  [[nodiscard]] std::vector<std::string> commits() const;

 private:
  std::filesystem::path folder_;
};

/// The paths that a snapshot's commit has on the hub, if Wick or huggingface_hub has noted them.
std::optional<Listing> known_listing(const std::filesystem::path& snapshot);
/// The contents of such a note.
std::string listing_note(const Listing& listing);

/// What a caller needs of a model: a tokenizer does without the weights.
enum class Download : std::uint8_t { Settings, Everything };

/// Says how to fetch that, as in "run `wick download NAME`, or …".
std::string download_advice(std::string_view name, Download files = Download::Everything);

/// As the public `find_model`. The error for a missing model says how to fetch `files`.
std::filesystem::path find_model(std::string_view name, Download files);

}  // namespace wick::models
