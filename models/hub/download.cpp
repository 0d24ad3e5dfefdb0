#include "models/hub/download.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <chrono>
#include <set>
#include <typeinfo>
#include <utility>

#include "base/fail.hpp"
#include "base/os/listing.hpp"
#include "base/thread_state.hpp"
#include "models/hub/cache_writer.hpp"
#include "models/hub/environment.hpp"
#include "models/hub/file_source.hpp"
#include "models/hub/gguf/source.hpp"
#include "models/hub/names.hpp"
#include "models/hub/onnx_files.hpp"

namespace wick::models {
namespace {

namespace fs = std::filesystem;

HubName name_to_download(std::string_view name, const std::string& revision) {
  std::optional<HubName> parts = HubName::parse(name);
  if (!parts)
    fail(ErrorKind::Value,
         "a name on the hub has the form [OWNER/]NAME[@REVISION], or OWNER/NAME/FILE for a "
         "GGUF or ONNX file");
  if (revision.empty()) return *parts;
  if (!is_plain_path(revision))
    fail(ErrorKind::Value, R"("{}" is not the name of a branch, a tag or a commit)", revision);
  if (parts->is_pinned && parts->revision != revision)
    fail(ErrorKind::Value, "the name has another revision than the option, which is {}", revision);
  return {parts->repository, revision, parts->file, true};
}

Listing files_in_snapshot(const fs::path& snapshot) {
  Listing listing;
  for (const fs::path& path : os::list_tree(snapshot)) listing[path.generic_string()] = {};
  return listing;
}

bool has_chat_templates(const fs::path& snapshot, const Listing& listing) {
  return std::ranges::all_of(listing, [&](const auto& file) {
    return !is_chat_template_file(file.first) || exists(snapshot / file.first);
  });
}

/// The paths in the model of the external data that `file` needs. It is the ONNX file at `path`.
std::vector<std::string> external_data(const std::string& path, const fs::path& file,
                                       const Listing& listing, const NetworkReaders& readers) {
  std::vector<std::string> paths = readers.external_files(file);
  for (std::string& data : paths) {
    data = fs::path(folder_of_path(path).append(data)).lexically_normal().generic_string();
    if (!listing.contains(data))
      fail(ErrorKind::Format, "{} needs {}, which the model lacks", path, quoted_name(data));
  }
  return paths;
}

/// Everything but chat works without the chat templates, so they do not count here.
bool has_needed_files(const fs::path& snapshot, const Listing& listing, bool weights,
                      const std::string& named_file, const NetworkReaders& readers) {
  const auto has = [&](const std::string& path) { return exists(snapshot / path); };
  const auto read = [&](const std::string& path) {
    return disk_source()->json((snapshot / path).string());
  };
  try {
    return std::ranges::all_of(
        needed_files(listing, {weights, has, read, named_file, readers.is_built_in}),
        [&](const std::string& path) {
          if (!has(path)) return is_chat_template_file(path);
          return !is_onnx_name(path) ||
                 std::ranges::all_of(external_data(path, snapshot / path, listing, readers), has);
        });
  } catch (const Error& error) {
    // The snapshot lacks an index, or has no weights at all.
    if (error.kind() == ErrorKind::Memory) throw;
    return false;
  }
}

/// Refuses a download that could only fill the disk.
void check_free_space(const fs::path& folder, std::int64_t bytes) {
  constexpr std::uintmax_t kMegabyte = 1'000'000;
  std::error_code unknown;
  const fs::space_info space = fs::space(folder, unknown);
  // Some network file systems report zeros.
  if (unknown || space.capacity == 0 || std::cmp_less_equal(bytes, space.free)) return;
  fail(ErrorKind::Io, "it needs {} MB more, and the disk of {} has {} MB free",
       (bytes + kMegabyte - 1) / kMegabyte, cache_folder().string(), space.free / kMegabyte);
}

/// Fetches the blobs of several files, and adds them to `progress`.
void fetch_blobs(HubClient& hub, const CacheWriter& cache, const std::vector<std::string>& paths,
                 const Listing& listing, const DownloadOptions& options,
                 DownloadProgress& progress) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kReportInterval{100};
  std::int64_t lacking = 0;
  for (const std::string& path : paths) {
    const ListedFile& file = listing.at(path);
    progress.total_bytes += file.size;
    lacking += file.size - cache.bytes_on_disk(file);
  }
  check_free_space(cache.snapshot().parent_path(), lacking);

  Clock::time_point next_report = Clock::now();
  for (const std::string& path : paths) {
    const ListedFile& file = listing.at(path);
    const std::int64_t earlier = progress.done_bytes;
    progress.file = path;
    const auto report = [&](std::int64_t bytes) {
      progress.done_bytes = earlier + bytes;
      next_report = Clock::now() + kReportInterval;
      if (options.progress) options.progress(progress);
    };
    cache.fetch(hub, path, file, [&](std::int64_t bytes) {
      if (Clock::now() >= next_report) report(bytes);
    });
    report(file.size);
  }
}

void complete_snapshot(HubClient& hub, const CacheWriter& cache, const Listing& listing,
                       const DownloadOptions& options, const std::string& named_file,
                       const NetworkReaders& readers) {
  const auto has = [&](const std::string& path) { return cache.has(path, listing.at(path)); };
  const auto read_json = [&](const std::string& path) {
    const ListedFile& index = listing.at(path);
    if (index.size > Json::kMaxBytes)
      fail(ErrorKind::Format, "{} has over {} bytes", path, Json::kMaxBytes);
    const fs::path file = has(path) ? cache.snapshot() / path
                                    : cache.fetch(hub, path, index, [](std::int64_t /*bytes*/) {});
    return Json::parse(disk_source()->contents(file.string(), Json::kMaxBytes, "JSON"), path);
  };
  const std::vector<std::string> needed =
      needed_files(listing, {options.weights, has, read_json, named_file, readers.is_built_in});
  std::vector<std::string> paths = needed;
  std::erase_if(paths, has);
  try {
    cache.note(listing);
  } catch (const std::runtime_error&) {
    // A cache that has all the files may be read-only.
    if (!paths.empty()) throw;
  }
  DownloadProgress progress;
  fetch_blobs(hub, cache, paths, listing, options, progress);
  if (const auto onnx = std::ranges::find_if(needed, is_onnx_name); onnx != needed.end()) {
    const fs::path file = has(*onnx) ? cache.snapshot() / *onnx : cache.blob(listing.at(*onnx));
    std::vector<std::string> data = external_data(*onnx, file, listing, readers);
    std::erase_if(data, has);
    fetch_blobs(hub, cache, data, listing, options, progress);
    paths.insert(paths.end(), data.begin(), data.end());
    std::set<std::string> seen;
    std::erase_if(paths, [&](const std::string& path) { return !seen.insert(path).second; });
  }
  check_cancellation();
  cache.publish(paths, listing);
}

fs::path download_revision(const HubName& name, Transport& transport, const std::string& token,
                           const DownloadOptions& options, const NetworkReaders& readers) {
  const CacheEntry entry(name.repository);
  const std::optional<fs::path> cached = entry.find_or_only(name);
  const std::optional<Listing> known = cached ? known_listing(*cached) : std::nullopt;
  // With no listing, all that can be said is whether the snapshot has weights and settings.
  const bool is_usable =
      cached && has_needed_files(*cached, known ? *known : files_in_snapshot(*cached),
                                 options.weights, name.file, readers);
  // A snapshot of another revision stands in for main only while the hub cannot be asked.
  const bool keeps_commit =
      cached && entry.find(name.revision) && (!options.update || is_commit(name.revision));
  // A GGUF file has its own chat templates.
  const bool is_complete =
      known && (gguf::has_extension(name.file) || has_chat_templates(*cached, *known));
  if (is_usable && (is_hub_offline() || (keeps_commit && is_complete))) return *cached;
  if (is_hub_offline())
    fail(ErrorKind::Io, "HF_HUB_OFFLINE is set, and the cache has no complete copy");

  HubClient hub(transport, {hub_endpoint(), token, hub_timeout_seconds()}, name.repository);
  std::string commit = keeps_commit ? cached->filename().string() : "";
  Listing listing;
  try {
    if (!is_commit(commit)) commit = hub.commit_of(name.revision);
    listing = hub.list(commit);
  } catch (const Error& error) {
    if (!is_usable || hub.was_reached() || error.kind() == ErrorKind::Cancelled) throw;
    return *cached;
  }
  const CacheWriter cache(entry, commit);
  complete_snapshot(hub, cache, listing, options, name.file, readers);
  // Another download may have moved the revision on meanwhile.
  if (!keeps_commit || cache.snapshot() != *cached) cache.point(name.revision);
  return cache.snapshot();
}

/// A server may quote the token back, in an answer that an error then shows.
std::string without_token(std::string message, const std::string& token) {
  constexpr std::string_view kMask = "[token]";
  for (std::size_t at = 0; !token.empty() && (at = message.find(token, at)) != std::string::npos;
       at += kMask.size()) {
    message.replace(at, token.size(), kMask);
  }
  return message;
}

}  // namespace

fs::path download(std::string_view name, Transport& transport, const DownloadOptions& options,
                  const NetworkReaders& readers) {
  const std::string token(trim_spaces(options.token.empty() ? saved_token() : options.token));
  try {
    const HubName parts = name_to_download(name, options.revision);
    const fs::path snapshot = download_revision(parts, transport, token, options, readers);
    const bool has_file = is_onnx_name(parts.file) ? options.weights : !parts.file.empty();
    return has_file ? snapshot / parts.file : snapshot;
  } catch (const fs::filesystem_error& error) {
    fail(ErrorKind::Io, "cannot download {}: {}: {}", name, error.path1().string(),
         error.code().message());
  } catch (const Error& error) {
    const std::string cause = without_token(error.what(), token);
    // The error of a C caller's closure must reach that caller as it is.
    if (typeid(error) != typeid(Error) && cause == error.what()) throw;
    const ErrorKind kind = typeid(error) == typeid(Error) ? error.kind() : ErrorKind::Io;
    throw Error(kind, text("cannot download {}: {}", name, cause));
  }
}

}  // namespace wick::models
