// Speaks the hub's protocol over the caller's transport. It touches no file.
#pragma once

#include <wick/models/download.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "models/hub/http_text.hpp"
#include "models/hub/json.hpp"
#include "models/hub/listing.hpp"

namespace wick::models {

/// Sleeps, unless the thread's work is cancelled.
void pause_download(std::chrono::milliseconds time);

struct HubAccess {
  std::string endpoint;
  /// Empty for none.
  std::string token;
  std::int64_t timeout_seconds = 0;
  /// The wait after a first answer that the server is busy. Each further wait is twice as long.
  std::chrono::milliseconds first_pause{500};
};

class HubClient {
 public:
  HubClient(Transport& transport, HubAccess access, std::string repository);

  [[nodiscard]] std::string commit_of(const std::string& revision);
  [[nodiscard]] Listing list(const std::string& commit);

  /// Requests a file from `offset` on. It returns where the body starts, which is 0 if the server
  /// cannot resume.
  [[nodiscard]] std::int64_t open(const std::string& commit, const std::string& path,
                                  std::int64_t offset);
  /// Reads more of the body. It returns 0 at the end.
  [[nodiscard]] std::size_t read(std::span<char> buffer);

  /// Whether any server has answered at all.
  [[nodiscard]] bool was_reached() const { return was_reached_; }
  [[noreturn]] void refuse_access() const;

 private:
  [[nodiscard]] Url at_endpoint(const std::string& target) const;
  [[nodiscard]] Url follow(const Url& from, std::string_view link) const;
  /// Follows redirects, and leaves `url` at the last. `subject` names in errors what was asked for.
  [[nodiscard]] HttpResponse get(Url& url, std::string_view subject, std::int64_t offset = 0);
  [[nodiscard]] HttpResponse get_patiently(const HttpRequest& request);
  [[nodiscard]] Json read_json(std::string source);

  Transport& transport_;
  HubAccess access_;
  Url endpoint_;
  std::string repository_;
  bool was_reached_ = false;
};

}  // namespace wick::models
