#include "os/lock_file.hpp"

#include <fcntl.h>
#include <io.h>
#include <share.h>
#include <sys/stat.h>
#include <windows.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>

#include "format.hpp"

namespace wick::cli {

LockFile::LockFile(std::string path) : path_(std::move(path)) {
  const std::filesystem::path file = path_;
  // Refusing to share the file is the lock. Windows deletes a temporary file when it is closed.
  descriptor_ = _wsopen(file.c_str(), _O_RDWR | _O_CREAT | _O_TEMPORARY | _O_NOINHERIT, _SH_DENYRW,
                        _S_IREAD | _S_IWRITE);
  if (descriptor_ < 0 && _doserrno != ERROR_SHARING_VIOLATION)
    fail(ErrorKind::Io, "cannot write {}: {}", path_, std::generic_category().message(errno));
}

LockFile::~LockFile() {
  if (is_held()) _close(descriptor_);
}

}  // namespace wick::cli
