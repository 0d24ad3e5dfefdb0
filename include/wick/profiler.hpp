// Where the time and the memory go, by op.
#pragma once

#include <wick/api.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace wick {

/// The calls of one op. Those of its gradient have a name such as "linear backward".
struct OpTotals {
  std::string name;
  std::int64_t calls = 0;
  double seconds = 0;
  /// The total size of the tensors that it allocated, including temporaries.
  std::int64_t allocated_bytes = 0;
};

/// What `Profiler` guards have recorded. Copies share it, and any number of threads may use it.
class WICK_API Profile {
 public:
  Profile();
  // Declared, so that a move copies, and leaves nothing empty behind.
  Profile(const Profile&) = default;
  Profile& operator=(const Profile&) = default;
  ~Profile() = default;

  /// The slowest first.
  [[nodiscard]] std::vector<OpTotals> key_averages() const;
  /// Formats `key_averages` as a table, to print.
  [[nodiscard]] std::string table() const;
  /// Writes the first million calls as a trace that Perfetto opens.
  void export_chrome_trace(const std::filesystem::path& path) const;

 private:
  friend class Profiler;
  struct Log;

  std::shared_ptr<Log> log_;
};

/// While it lives, this thread's ops are recorded in `profile`. A composite op includes the ops
/// that it calls. On a GPU it synchronises after each kernel, so that the time goes to the right
/// op.
class WICK_API Profiler : detail::Pinned {
 public:
  [[nodiscard]] explicit Profiler(const Profile& profile);
  ~Profiler();

 private:
  class Recording;

  std::unique_ptr<Recording> recording_;
};

}  // namespace wick
