#include "base/os/file.hpp"

#include <windows.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "base/os/process.hpp"
#include "base/os/shared_file.hpp"
#include "base/os/windows/wide_text.hpp"
#include "base/os/write_target.hpp"

namespace wick::os {
namespace {

/// As on Unix, an open file can still be written, renamed or deleted by others.
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
/// One read or write counts its bytes in 32 bits, and a large one can fail on a network drive.
constexpr std::int64_t kMostBytesAtOnce = 32 << 20;

// Windows guarantees that a handle fits in 32 bits. The invalid one is -1.
HANDLE handle_of(int descriptor) { return LongToHandle(descriptor); }
int descriptor_of(HANDLE handle) { return HandleToLong(handle); }

/// Uses the C library's words where it has some, so that messages are the same on each platform.
std::string describe_error(DWORD code) {
  if (code == ERROR_INVALID_NAME || code == ERROR_FILENAME_EXCED_RANGE)
    return "the name is too long, or has a character that Windows forbids";
  const auto condition = std::system_category().default_error_condition(static_cast<int>(code));
  if (condition.category() == std::generic_category() && code != ERROR_SHARING_VIOLATION)
    return condition.message();
  std::array<wchar_t, 512> words{};
  const DWORD length = FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, code, 0, words.data(), words.size(), nullptr);
  return text("{}(Windows error {})", to_utf8({words.data(), length}), code);
}

[[noreturn]] void fail_io(const char* action, const std::string& path,
                          DWORD code = GetLastError()) {
  fail(ErrorKind::Io, "cannot {} {}: {}", action, path, describe_error(code));
}

std::string temporary_beside(const std::string& path) {
  return std::filesystem::path(path)
      .replace_filename(text(".wick-{:016x}.tmp", random_seed()))
      .string();
}

/// The security descriptor with a file's access control list, or nothing if there is no such file.
std::vector<char> access_list_of(const std::wstring& path) {
  DWORD bytes = 0;
  GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &bytes);
  std::vector<char> list(bytes);
  if (!GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, list.data(), bytes, &bytes))
    list.clear();
  return list;
}

/// Renames an open file as Unix does, even over one that is in use. It needs NTFS.
bool rename_atomically(HANDLE file, const std::string& path) {
  constexpr DWORD kReplaceIfExists = 1;
  constexpr DWORD kPosixSemantics = 2;
  const std::wstring name = std::filesystem::absolute(path).native();
  const std::size_t name_bytes = name.size() * sizeof(wchar_t);
  std::vector<char> request(sizeof(FILE_RENAME_INFO) + name_bytes);
  auto* const info = new (request.data()) FILE_RENAME_INFO{};
  info->Flags = kReplaceIfExists | kPosixSemantics;
  info->FileNameLength = name_bytes;
  std::memcpy(request.data() + offsetof(FILE_RENAME_INFO, FileName), name.data(), name_bytes);
  return SetFileInformationByHandle(file, FileRenameInfoEx, info, request.size()) != 0;
}

/// A file that is open or mapped cannot be replaced, but it can be moved aside and deleted once it
/// is closed.
void rename_in_steps(const std::string& from, const std::string& to) {
  const std::wstring source = to_wide(from);
  const std::wstring target = to_wide(to);
  constexpr DWORD kFlags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
  if (MoveFileExW(source.c_str(), target.c_str(), kFlags)) return;
  const DWORD refusal = GetLastError();
  const std::wstring aside = to_wide(temporary_beside(to));
  if (why_not_replaceable(to) || !MoveFileExW(target.c_str(), aside.c_str(), 0))
    fail_io("replace", to, refusal);
  if (!MoveFileExW(source.c_str(), target.c_str(), kFlags)) {
    MoveFileExW(aside.c_str(), target.c_str(), 0);
    fail_io("replace", to, refusal);
  }
  HANDLE old = CreateFileW(aside.c_str(), DELETE, kShareAll, nullptr, OPEN_EXISTING,
                           FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  if (old != INVALID_HANDLE_VALUE) CloseHandle(old);
}

void write_all(int descriptor, const std::string& path, const void* data, std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes;) {
    DWORD count = 0;
    if (!WriteFile(handle_of(descriptor), static_cast<const char*>(data) + done,
                   std::min(bytes - done, kMostBytesAtOnce), &count, nullptr)) {
      fail_io("write", path);
    }
    done += count;
  }
}

}  // namespace

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  const std::wstring name = to_wide(path_);
  // With this flag a folder opens too, so that it can be refused in plain words.
  HANDLE file = CreateFileW(name.c_str(), GENERIC_READ, kShareAll, nullptr, OPEN_EXISTING,
                            FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (file == INVALID_HANDLE_VALUE) fail_io("open", path_);
  FILE_STANDARD_INFO status{};
  if (GetFileType(file) != FILE_TYPE_DISK ||
      !GetFileInformationByHandleEx(file, FileStandardInfo, &status, sizeof status) ||
      status.Directory) {
    CloseHandle(file);
    fail(ErrorKind::Io, "cannot read {}: it is not a regular file", path_);
  }
  descriptor_ = descriptor_of(file);
  size_ = status.EndOfFile.QuadPart;
}

InputFile::~InputFile() { CloseHandle(handle_of(descriptor_)); }

void InputFile::read_at(std::int64_t offset, void* buffer, std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset + done);
    place.OffsetHigh = static_cast<DWORD>((offset + done) >> 32);
    DWORD count = 0;
    if (!ReadFile(handle_of(descriptor_), static_cast<char*>(buffer) + done,
                  std::min(bytes - done, kMostBytesAtOnce), &count, &place) &&
        GetLastError() != ERROR_HANDLE_EOF) {
      fail_io("read", path_);
    }
    if (count == 0)
      fail(ErrorKind::Format, "{} is cut off: it ends before byte {}", path_, offset + bytes);
    done += count;
  }
}

void* InputFile::map() const {
  HANDLE section =
      CreateFileMappingW(handle_of(descriptor_), nullptr, PAGE_WRITECOPY, 0, 0, nullptr);
  if (section == nullptr) fail_io("map", path_);
  void* pages = MapViewOfFile(section, FILE_MAP_COPY, 0, 0, size_);
  const DWORD code = GetLastError();
  CloseHandle(section);
  if (pages == nullptr) fail_io("map", path_, code);
  return pages;
}

SharedFile::SharedFile(std::string path) : path_(std::move(path)) {
  const std::wstring name = to_wide(path_);
  HANDLE file = CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, kShareAll, nullptr,
                            OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) fail_io("write", path_);
  descriptor_ = descriptor_of(file);
}

SharedFile::~SharedFile() { CloseHandle(handle_of(descriptor_)); }

bool SharedFile::try_lock() const {
  OVERLAPPED first_byte{};
  constexpr DWORD kFlags = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
  // Any other failure means a file system with no locks, which should still be usable.
  return LockFileEx(handle_of(descriptor_), kFlags, 0, 1, 0, &first_byte) ||
         GetLastError() != ERROR_LOCK_VIOLATION;
}

void SharedFile::write_at(std::int64_t offset, const void* data, std::int64_t bytes) const {
  LARGE_INTEGER place{};
  place.QuadPart = offset;
  if (!SetFilePointerEx(handle_of(descriptor_), place, nullptr, FILE_BEGIN))
    fail_io("write", path_);
  write_all(descriptor_, path_, data, bytes);
}

void SharedFile::flush() const {
  if (!FlushFileBuffers(handle_of(descriptor_))) fail_io("write", path_);
}

std::optional<std::string> why_not_replaceable(const std::string& path) {
  // Some file systems report such a name only as absent.
  constexpr std::size_t kLongestName = 255;
  if (std::filesystem::path(path).filename().native().size() > kLongestName)
    return describe_error(ERROR_FILENAME_EXCED_RANGE);
  const std::wstring name = to_wide(path);
  HANDLE file = CreateFileW(name.c_str(), GENERIC_WRITE, kShareAll, nullptr, OPEN_EXISTING,
                            FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  const DWORD code = file == INVALID_HANDLE_VALUE ? GetLastError() : ERROR_SUCCESS;
  const bool is_device = code == ERROR_SUCCESS && GetFileType(file) != FILE_TYPE_DISK;
  if (code == ERROR_SUCCESS) CloseHandle(file);
  if (code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND) return std::nullopt;
  const DWORD attributes = GetFileAttributesW(name.c_str());
  const auto has = [&](DWORD attribute) {
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & attribute) != 0;
  };
  if (is_device || has(FILE_ATTRIBUTE_DIRECTORY)) return "it is not a regular file";
  if (code == ERROR_ACCESS_DENIED || has(FILE_ATTRIBUTE_READONLY)) return "it is read-only";
  // Whether a file in use can be replaced is known only at the rename.
  if (code == ERROR_SUCCESS || code == ERROR_SHARING_VIOLATION) return std::nullopt;
  return describe_error(code);
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  // The standard library reports a forbidden name as one that does not exist yet.
  if (const auto reason = path_.empty() ? std::nullopt : why_not_replaceable(path_))
    fail(ErrorKind::Io, "cannot write {}: {}", path_, *reason);
  path_ = write_target(path_);
  temporary_ = temporary_beside(path_);
  std::vector<char> access_list = access_list_of(to_wide(path_));
  SECURITY_ATTRIBUTES security{sizeof security, access_list.empty() ? nullptr : access_list.data(),
                               FALSE};
  const std::wstring name = to_wide(temporary_);
  HANDLE file = CreateFileW(name.c_str(), GENERIC_WRITE | DELETE, kShareAll, &security, CREATE_NEW,
                            FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) fail_io("write", path_);
  descriptor_ = descriptor_of(file);
}

AtomicFile::~AtomicFile() {
  FILE_DISPOSITION_INFO remove{TRUE};
  if (!temporary_.empty())
    SetFileInformationByHandle(handle_of(descriptor_), FileDispositionInfo, &remove, sizeof remove);
  CloseHandle(handle_of(descriptor_));
}

void AtomicFile::write(const void* data, std::int64_t bytes) {
  write_all(descriptor_, path_, data, bytes);
}

void AtomicFile::commit() {
  if (!FlushFileBuffers(handle_of(descriptor_))) fail_io("write", path_);
  if (!rename_atomically(handle_of(descriptor_), path_)) rename_in_steps(temporary_, path_);
  temporary_.clear();
}

}  // namespace wick::os
