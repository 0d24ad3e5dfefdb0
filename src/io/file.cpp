#include <wick/file.hpp>

#include <algorithm>

#include "base/fail.hpp"
#include "base/os/file.hpp"
#include "io/source.hpp"

namespace wick {

std::string read_file(const std::filesystem::path& path, std::int64_t max_bytes) {
  if (max_bytes < 0) fail(ErrorKind::Value, "max_bytes must be 0 or more, not {}", max_bytes);
  const files::Source source(path.string(), false);
  return source.read(0, std::min(source.size(), max_bytes));
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  os::AtomicFile file(path.string());
  file.write(bytes.data(), std::ssize(bytes));
  file.commit();
}

void check_writable(const std::filesystem::path& path) {
  const os::AtomicFile never_committed(path.string());
}

}  // namespace wick
