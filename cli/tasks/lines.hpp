// Reads UTF-8 text from standard input or from a file. Lines end in LF, CR LF or CR.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace wick::cli {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// Throws unless `given` is UTF-8 with no zero bytes.
void check_is_text(std::string_view given, std::string_view name);

class LineReader {
 public:
  /// Reads standard input.
  LineReader() = default;
  explicit LineReader(const std::filesystem::path& file);

  /// Waits for one line, then takes more until the input pauses. It is empty at the end of the
  /// input.
  std::vector<std::string> next_batch();

 private:
  void add(std::string_view bytes, bool ends);
  std::string checked(std::string line);

  std::string source_ = "standard input";
  std::deque<std::string> lines_;
  std::string unfinished_;
  std::int64_t count_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
};

std::string read_all_input();

}  // namespace wick::cli
