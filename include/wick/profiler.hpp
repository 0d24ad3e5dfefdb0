// Measures the time and the memory that each op uses.
#pragma once

#include <wick/api.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace wick {

/// The totals over all calls of one op. Its backward pass has a separate entry, with a name such as
/// "linear backward".
struct OpTotals {
  std::string name;
  std::int64_t calls = 0;
  double seconds = 0;
  /// The total size of the tensors that it allocated, including temporaries.
  std::int64_t allocated_bytes = 0;
};

/// The results that `Profiler` guards record. Copies share the same results, and any number of
/// threads may use them.
class WICK_API Profile {
 public:
  Profile();
  // A move copies, so that a moved-from profile remains valid.
  Profile(const Profile&) = default;
  Profile& operator=(const Profile&) = default;
  ~Profile() = default;

  /// Returns the totals for each op, slowest first.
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

/// Records this thread's ops in `profile` until the guard is destroyed. A composite op's time
/// includes the ops that it calls. On a GPU it synchronises after each kernel, so that time is
/// attributed to the right op.
class WICK_API Profiler : detail::Pinned {
 public:
  [[nodiscard]] explicit Profiler(const Profile& profile);
  ~Profiler();

 private:
  class Recording;

  std::unique_ptr<Recording> recording_;
};

}  // namespace wick
