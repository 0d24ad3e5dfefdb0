// The folder of a run. It has a checkpoint while the run is unfinished, and then the results.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "commands.hpp"
#include "os/lock_file.hpp"
#include "trained/picture_model.hpp"
#include "trained/stored.hpp"

namespace wick::cli {

enum class Start : std::uint8_t { FromScratch, FromCheckpoint, Finished };

/// Each rank makes one. Only rank 0 touches the folder, and tells the others what it found.
class RunFolder : detail::Pinned {
 public:
  /// Locks `--out` against other runs, and checks before training that the results can be written.
  /// An existing run is an error without `--resume` or `--overwrite`. It is also an error if the
  /// run would replace an input, or a file that `wick train` did not write.
  explicit RunFolder(const TrainSettings& settings);

  /// Where there is no `--out`, makes a new folder under runs/.
  void name_after(const std::string& model);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Start start() const { return start_; }
  /// A run goes on in the format that it began with.
  [[nodiscard]] int format() const { return format_; }
  /// The fingerprint of the run that is resumed, on rank 0. It is empty for a new run.
  [[nodiscard]] const Metadata& earlier() const { return earlier_; }

 private:
  /// Removes the folders that it created if they are still empty, so that a rejected run leaves
  /// nothing.
  struct MadeFolders : detail::Pinned {
    ~MadeFolders();
    /// The innermost first.
    std::vector<std::filesystem::path> paths;
  };

  void open(const TrainSettings& settings);
  void lock();
  void check_writable() const;
  [[nodiscard]] bool has(const char* file) const;
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] Start find_start(const TrainSettings& settings) const;

  std::filesystem::path path_;
  MadeFolders made_;
  std::optional<LockFile> lock_;
  Start start_ = Start::FromScratch;
  int format_ = kFormatOfNewRuns;
  Metadata earlier_;
};

}  // namespace wick::cli
