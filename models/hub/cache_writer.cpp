#include "models/hub/cache_writer.hpp"

#include <wick/file.hpp>

#include <algorithm>
#include <memory>

#include "base/fail.hpp"
#include "base/os/file.hpp"
#include "base/os/shared_file.hpp"
#include "base/thread_state.hpp"
#include "models/hub/names.hpp"
#include "models/hub/sha.hpp"

namespace wick::models {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kPieceBytes = 1 << 20;

/// -1 if there is no such file.
std::int64_t size_on_disk(const fs::path& path) {
  std::error_code missing;
  return static_cast<std::int64_t>(fs::file_size(path, missing));
}

/// Takes one of the entry's locks, and calls `waiting` while another download has it.
std::unique_ptr<os::SharedFile> take_lock(
    const CacheEntry& entry, const std::string& name,
    const std::function<void()>& waiting = [] {}) {
  create_directories(entry.locks());
  while (true) {
    auto file = std::make_unique<os::SharedFile>((entry.locks() / (name + ".lock")).string());
    if (file->try_lock()) return file;
    waiting();
    pause_download(std::chrono::milliseconds(50));
  }
}

/// It reads the file back, so the check covers an earlier download's bytes too.
bool has_listed_hash(const fs::path& path, const ListedFile& listed) {
  if (size_on_disk(path) != listed.size) return false;
  const bool is_lfs = listed.hash.size() == kSha256Digits;
  Sha sha(is_lfs ? Sha::Kind::Sha256 : Sha::Kind::Sha1);
  if (!is_lfs) sha.add(text("blob {}", listed.size) + '\0');
  const os::InputFile file(path.string());
  std::string piece;
  for (std::int64_t offset = 0; offset < listed.size; offset += kPieceBytes) {
    check_cancellation();
    piece.resize(std::min(kPieceBytes, listed.size - offset));
    file.read_at(offset, piece.data(), std::ssize(piece));
    sha.add(piece);
  }
  return sha.finish() == listed.hash;
}

/// Makes a link that is relative, so that the cache can be moved.
void link_to_blob(const fs::path& blob, const std::string& path, const fs::path& folder) {
  fs::path target = "..";
  for (auto up = std::ranges::count(path, '/'); up >= 0; --up) target /= "..";
  const fs::path link = folder / path;
  create_directories(link.parent_path());
  // Windows lets few users make symbolic links, and some file systems have no links at all.
  std::error_code refused;
  create_symlink(target / "blobs" / blob.filename(), link, refused);
  // Wine reports success, but makes no link.
  if (refused || !exists(link, refused)) create_hard_link(blob, link, refused);
  if (refused) copy_file(blob, link);
}

}  // namespace

CacheWriter::CacheWriter(CacheEntry entry, std::string commit)
    : entry_(std::move(entry)), commit_(std::move(commit)) {}

fs::path CacheWriter::blob(const ListedFile& file) const { return entry_.blobs() / file.hash; }

fs::path CacheWriter::partial_blob(const ListedFile& file) const {
  return entry_.blobs() / (file.hash + ".incomplete");
}

bool CacheWriter::has(const std::string& path, const ListedFile& file) const {
  return size_on_disk(snapshot() / path) == file.size;
}

std::int64_t CacheWriter::bytes_on_disk(const ListedFile& file) const {
  const std::int64_t partial = size_on_disk(partial_blob(file));
  return std::clamp<std::int64_t>(std::max(partial, size_on_disk(blob(file))), 0, file.size);
}

void CacheWriter::create_folders() const {
  // huggingface_hub takes a repository without the folder of snapshots for a damaged one.
  for (const fs::path& folder : {entry_.snapshots(), entry_.blobs(), entry_.notes()})
    create_directories(folder);
}

void CacheWriter::replace(const fs::path& path, const std::string& contents) const {
  const auto is_current = [&] {
    return size_on_disk(path) == std::ssize(contents) && read_file(path) == contents;
  };
  // A cache that is up to date may be read-only.
  if (is_current()) return;
  const auto lock = take_lock(entry_, "wick");
  // Another download may have written it meanwhile. Windows cannot replace it while a third reads
  // it.
  if (is_current()) return;
  create_folders();
  create_directories(path.parent_path());
  const fs::path draft = entry_.notes() / "draft";
  fs::remove(draft);
  {
    const os::SharedFile file(draft.string());
    file.write_at(0, contents.data(), std::ssize(contents));
    file.flush();
  }
  fs::rename(draft, path);
}

void CacheWriter::note(const Listing& listing) const {
  replace(entry_.notes() / (commit_ + ".json"), listing_note(listing));
}

void CacheWriter::point(const std::string& revision) const {
  if (!is_commit(revision)) replace(entry_.refs() / revision, commit_);
}

void CacheWriter::receive(HubClient& hub, const std::string& path, const ListedFile& file,
                          const Report& report) const {
  constexpr int kMaxConnections = 50;
  const os::SharedFile partial(partial_blob(file).string());
  std::int64_t have = size_on_disk(partial_blob(file));
  std::string piece(kPieceBytes, '\0');
  for (int connections = 1; have < file.size; ++connections) {
    const std::int64_t before = have;
    // A connection that breaks is resumed, for as long as each one gets further.
    const auto is_hopeless = [&] { return have == before || connections == kMaxConnections; };
    for (std::int64_t offset = hub.open(commit_, path, have);;) {
      report(have);
      std::int64_t count = 0;
      try {
        count = static_cast<std::int64_t>(hub.read(piece));
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::Cancelled || is_hopeless()) throw;
      }
      if (count == 0) break;
      if (count > file.size - offset) {
        fs::remove(partial_blob(file));
        fail(ErrorKind::Format, "{} is longer than the {} bytes that the hub lists", path,
             file.size);
      }
      partial.write_at(offset, piece.data(), count);
      offset += count;
      have = std::max(have, offset);
    }
    if (have < file.size && is_hopeless())
      fail(ErrorKind::Io, "{} breaks off after {} of its {} bytes", path, have, file.size);
  }
  partial.flush();
}

fs::path CacheWriter::fetch(HubClient& hub, const std::string& path, const ListedFile& file,
                            const Report& report) const {
  if (file.hash.empty()) hub.refuse_access();
  fs::path whole = blob(file);
  const auto lock = take_lock(entry_, file.hash, [&] { report(bytes_on_disk(file)); });
  if (has_listed_hash(whole, file)) return whole;
  create_folders();
  const fs::path partial = partial_blob(file);
  // What an earlier download left may be damaged, so a second try starts afresh.
  for (int tries = size_on_disk(partial) > 0 ? 2 : 1; tries > 0; --tries) {
    receive(hub, path, file, report);
    if (has_listed_hash(partial, file)) {
      fs::rename(partial, whole);
      return whole;
    }
    fs::remove(partial);
  }
  fail(ErrorKind::Format, "{} does not have the hash that the hub lists, {}", path, file.hash);
}

void CacheWriter::publish(const std::vector<std::string>& fetched, const Listing& listing) const {
  if (fetched.empty()) return;
  const auto lock = take_lock(entry_, "wick");
  // Another download may have published some meanwhile, and Windows cannot replace an open file.
  std::vector<std::string> paths = fetched;
  std::erase_if(paths, [&](const std::string& path) { return has(path, listing.at(path)); });
  if (paths.empty()) return;
  create_folders();
  const fs::path staging = entry_.notes() / commit_;
  remove_all(staging);
  for (const std::string& path : paths) link_to_blob(blob(listing.at(path)), path, staging);
  std::error_code is_taken;
  fs::rename(staging, snapshot(), is_taken);
  if (!is_taken) return;
  // A snapshot that is there already can only grow file by file. The noted listing guards Wick's
  // loaders meanwhile, and other tools wait for the weights, which come last.
  for (const std::string& path : paths) {
    create_directories((snapshot() / path).parent_path());
    fs::rename(staging / path, snapshot() / path);
  }
  remove_all(staging);
}

}  // namespace wick::models
