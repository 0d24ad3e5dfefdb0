#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "fuzz/targets.hpp"
#include "models/hub/hub_client.hpp"

namespace wick::fuzz {
namespace {

constexpr std::string_view kEndpoint = "https://hub.invalid/";

/// Answers each request with the input's next part, and opens no connection.
class ScriptedTransport final : public models::Transport {
 public:
  explicit ScriptedTransport(std::string_view script) : script_(script) {}

  models::HttpResponse get(const models::HttpRequest& request) override {
    const bool has_token = request.headers.find("Authorization") != std::string::npos;
    if (has_token && !request.url.starts_with(kEndpoint)) std::abort();
    if (!request.url.starts_with("https://") ||
        request.url.find_first_of(" \r\n") != std::string::npos)
      std::abort();
    body = script_.substr(0, script_.find('\f'));
    script_.remove_prefix(std::min(body.size() + 1, script_.size()));
    const std::string head(body.substr(0, body.find("\n\n")));
    body.remove_prefix(std::min(head.size() + 2, body.size()));
    return {static_cast<int>(std::strtol(head.c_str(), nullptr, 10) % 1000), head};
  }

  std::size_t read(std::span<std::byte> buffer) override {
    const std::size_t count = body.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
    body.remove_prefix(count);
    return count;
  }

  std::string_view body;

 private:
  std::string_view script_;
};

void require_inside_cache(const std::filesystem::path& path) {
  if (path.has_root_path() || std::find(path.begin(), path.end(), "..") != path.end()) std::abort();
}

}  // namespace

void hub_answers(std::string_view input) {
  ScriptedTransport transport(input);
  models::HubClient hub(transport, {std::string(kEndpoint), "token", 1, {}}, "org/net");
  const std::string commit = hub.commit_of("main");
  require_inside_cache(commit);
  const models::Listing listing = hub.list(commit);
  const auto read_index = [&](const std::string& path) {
    (void)hub.open(commit, path, 1);
    return models::Json::parse(transport.body, path);
  };
  const auto is_cached = [](const std::string& /*path*/) { return false; };
  for (const char* named : {"", "onnx/model.onnx"}) {
    if (*named != 0 && !listing.contains(named)) continue;
    for (const std::string& path : needed_files(listing, {true, is_cached, read_index, named})) {
      require_inside_cache(path);
      require_inside_cache(listing.at(path).hash);
    }
  }
}

}  // namespace wick::fuzz
