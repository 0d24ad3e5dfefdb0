// Changes the cache so that a kill, a full disk or another writer never leaves a model in part.
// A blob gets its name only once its hash is right, and a snapshot only once it has all its files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "models/hub/cache.hpp"
#include "models/hub/hub_client.hpp"

namespace wick::models {

class CacheWriter {
 public:
  /// Is told how many bytes of a file are on disk.
  using Report = std::function<void(std::int64_t)>;

  CacheWriter(CacheEntry entry, std::string commit);

  [[nodiscard]] std::filesystem::path snapshot() const { return entry_.snapshots() / commit_; }
  [[nodiscard]] std::filesystem::path blob(const ListedFile& file) const;
  [[nodiscard]] bool has(const std::string& path, const ListedFile& file) const;
  /// How much of a file is in a blob, or left from an earlier download.
  [[nodiscard]] std::int64_t bytes_on_disk(const ListedFile& file) const;

  /// Lets loaders tell a file that the snapshot lacks from one that the model never had.
  void note(const Listing& listing) const;
  /// Makes sure that the file's blob is there and right, and returns its path.
  std::filesystem::path fetch(HubClient& hub, const std::string& path, const ListedFile& file,
                              const Report& report) const;
  /// Links files, whose blobs have been fetched, into the snapshot.
  void publish(const std::vector<std::string>& fetched, const Listing& listing) const;
  /// Makes a branch or a tag lead to the snapshot.
  void point(const std::string& revision) const;

 private:
  void receive(HubClient& hub, const std::string& path, const ListedFile& file,
               const Report& report) const;
  [[nodiscard]] std::filesystem::path partial_blob(const ListedFile& file) const;
  void create_folders() const;
  void replace(const std::filesystem::path& path, const std::string& contents) const;

  CacheEntry entry_;
  std::string commit_;
};

}  // namespace wick::models
