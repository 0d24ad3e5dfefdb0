// Downloads a model from the Hugging Face Hub, over connections that the caller makes.
#pragma once

#include <wick/api.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace wick::models {

struct HttpRequest {
  std::string url;
  /// Lines of the form "Name: value", each ending in "\r\n". One may hold the token: never log it.
  std::string headers;
  /// The longest that one call of the transport may wait for the server.
  std::int64_t timeout_seconds = 0;
};

struct HttpResponse {
  int status = 0;
  /// Lines of the form "Name: value", each ending in "\r\n" or "\n".
  std::string headers;
};

/// An HTTP client that has one request open at a time. Only the calling thread uses it. It reports
/// a failed connection as an `Error`. Any other exception ends the download at once.
class WICK_API Transport {
 public:
  virtual ~Transport() = default;

  /// Abandons any earlier response, and sends a GET. It must not follow a redirect.
  [[nodiscard]] virtual HttpResponse get(const HttpRequest& request) = 0;
  /// Reads more of the response's body, and returns the number of bytes, which is 0 at the end.
  [[nodiscard]] virtual std::size_t read(std::span<std::byte> buffer) = 0;
};

struct DownloadProgress {
  /// The path within the model of the file that is being fetched.
  std::string file;
  /// These count all the files that the cache lacked.
  std::int64_t done_bytes = 0;
  std::int64_t total_bytes = 0;
};

struct DownloadOptions {
  /// A branch, a tag or a commit. The default is what follows "@" in the name, or else "main".
  std::string revision = {};
  /// The default is `HF_TOKEN`, or else the token that `hf auth login` has saved.
  std::string token = {};
  /// False leaves out the weights, which a tokenizer does not need.
  bool weights = true;
  /// False keeps the commit that the cache has for this revision, and only completes it. The hub is
  /// then not asked about a copy that is known to be complete.
  bool update = true;
  /// Called about ten times a second while files are fetched, and at the end of each.
  std::function<void(const DownloadProgress&)> progress = {};
};

/// Fetches the files of a model that Wick needs into the Hugging Face cache, and returns their
/// folder. The name "OWNER/NAME/FILE" chooses a GGUF or an ONNX file, whose path is then returned.
/// A complete copy in the cache is also returned if the hub cannot be reached, or if
/// `is_hub_offline`. `CancelWhen` stops a download, and the next call resumes it.
WICK_API std::filesystem::path download(std::string_view name, Transport& transport,
                                        const DownloadOptions& options = {});

/// Whether the text has the form of a name on the hub: "NAME" or "OWNER/NAME", and perhaps
/// "@REVISION".
[[nodiscard]] WICK_API bool is_hub_name(std::string_view name);

/// Whether `HF_HUB_OFFLINE`, or the older `TRANSFORMERS_OFFLINE`, forbids connections.
[[nodiscard]] WICK_API bool is_hub_offline();

}  // namespace wick::models
