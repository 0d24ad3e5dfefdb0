#include "models/hub/hub_client.hpp"

#include <wick/runtime.hpp>

#include <algorithm>
#include <thread>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "models/hub/names.hpp"

namespace wick::models {
namespace {

constexpr int kPartialContent = 206;

bool is_redirect(int status) {
  return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

bool is_busy(int status) {
  return status == 429 || status == 500 || (status >= 502 && status <= 504);
}

Url parse_endpoint(std::string_view endpoint) {
  std::optional<Url> url = Url::parse(trim_spaces(endpoint));
  // The message leaves out the value, which may have a password.
  if (!url || url->target.find('?') != std::string::npos)
    fail(ErrorKind::Value, "HF_ENDPOINT must have the form http[s]://HOST[:PORT][/PATH]");
  url->target.resize(url->target.find_last_not_of('/') + 1);
  return *url;
}

}  // namespace

void pause_download(std::chrono::milliseconds time) {
  constexpr std::chrono::milliseconds kStep{50};
  for (; time.count() > 0; time -= kStep) {
    check_cancellation();
    std::this_thread::sleep_for(std::min(time, kStep));
  }
}

HubClient::HubClient(Transport& transport, HubAccess access, std::string repository)
    : transport_(transport),
      access_(std::move(access)),
      endpoint_(parse_endpoint(access_.endpoint)),
      repository_(std::move(repository)) {
  if (std::ranges::any_of(access_.token, [](char c) { return c <= ' ' || c > '~'; }))
    fail(ErrorKind::Value, "the token has a space, a line break or a character that is not ASCII");
}

Url HubClient::at_endpoint(const std::string& target) const {
  return {endpoint_.origin, endpoint_.target + target};
}

Url HubClient::follow(const Url& from, std::string_view link) const {
  const std::optional<Url> to = from.follow(link);
  if (!to) fail(ErrorKind::Io, "{} points to something that is no http or https URL", from.origin);
  if (endpoint_.is_secure() && !to->is_secure())
    fail(ErrorKind::Io, "{} points to {}, which is not encrypted", from.origin, to->origin);
  return *to;
}

void HubClient::refuse_access() const {
  // The hub gives a stranger the same answer for a private model as for none.
  fail(ErrorKind::Io, "{} has no such model, or the model is private or gated and {}",
       endpoint_.origin,
       access_.token.empty() ? "needs HF_TOKEN" : "the token gives no access to it");
}

HttpResponse HubClient::get_patiently(const HttpRequest& request) {
  constexpr int kMaxRetries = 3;
  for (int retry = 0;; ++retry) {
    check_cancellation();
    HttpResponse response = transport_.get(request);
    was_reached_ = true;
    if (!is_busy(response.status) || retry == kMaxRetries) return response;
    pause_download(access_.first_pause * (1 << retry));
  }
}

HttpResponse HubClient::get(Url& url, std::string_view subject, std::int64_t offset) {
  constexpr int kMaxRedirects = 10;
  std::string headers = text("User-Agent: wick/{}\r\nAccept-Encoding: identity\r\n", version());
  if (offset > 0) headers += text("Range: bytes={}-\r\n", offset);
  // Once another host has had a say in the URL, not even the endpoint gets the token.
  bool is_trusted = true;
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    is_trusted = is_trusted && url.origin == endpoint_.origin;
    HttpRequest request{url.origin + url.target, headers, access_.timeout_seconds};
    if (is_trusted && !access_.token.empty())
      request.headers += text("Authorization: Bearer {}\r\n", access_.token);
    HttpResponse response = get_patiently(request);
    const int status = response.status;
    if (status == 200 || (status == kPartialContent && offset > 0)) return response;
    if (is_redirect(status)) {
      url = follow(url, header_value(response.headers, "location"));
      continue;
    }
    if (is_trusted && (status == 401 || status == 403)) refuse_access();
    if (status != 404)
      fail(ErrorKind::Io, "{} answers HTTP {} for {}", url.origin, status, subject);
    if (header_value(response.headers, "x-error-code") == "RepoNotFound") refuse_access();
    fail(ErrorKind::Io, "{} does not have {}", url.origin, subject);
  }
  fail(ErrorKind::Io, "there are over {} redirects for {}", kMaxRedirects, subject);
}

std::size_t HubClient::read(std::span<char> buffer) {
  check_cancellation();
  return transport_.read(std::as_writable_bytes(buffer));
}

Json HubClient::read_json(std::string source) {
  constexpr std::size_t kMaxBytes = 32 << 20;
  std::string body;
  std::string piece(16 << 10, '\0');
  while (const std::size_t count = read(piece)) {
    body.append(piece, 0, count);
    if (body.size() > kMaxBytes) fail(ErrorKind::Format, "{} has over {} bytes", source, kMaxBytes);
  }
  return Json::parse(body, std::move(source));
}

std::string HubClient::commit_of(const std::string& revision) {
  std::string escaped;
  for (const char c : revision)
    escaped += c == '/' || c == '+' ? text("%{:02X}", int{c}) : std::string(1, c);
  Url url = at_endpoint(text("/api/models/{}/revision/{}", repository_, escaped));
  (void)get(url, text("the revision {} of such a model", revision));
  const Json commit = read_json("the hub's description of the model")["sha"];
  if (!is_commit(commit.view())) commit.refuse("which is not the hash of a commit");
  if (is_commit(revision) && commit.view() != revision) commit.refuse("which is another commit");
  return commit.string();
}

Listing HubClient::list(const std::string& commit) {
  // The hub puts 1,000 entries on a page.
  constexpr int kMaxPages = 200;
  Listing listing;
  Url url = at_endpoint(text("/api/models/{}/tree/{}?recursive=true", repository_, commit));
  for (int page = 0; page < kMaxPages; ++page) {
    const std::string links = header_value(get(url, "the list of files").headers, "link");
    add_tree_page(read_json("the hub's list of files"), listing);
    if (next_page(links).empty()) return listing;
    url = follow(url, next_page(links));
  }
  fail(ErrorKind::Format, "the hub's list of files has over {} pages", kMaxPages);
}

std::int64_t HubClient::open(const std::string& commit, const std::string& path,
                             std::int64_t offset) {
  Url url = at_endpoint(text("/{}/resolve/{}/{}", repository_, commit, path));
  const HttpResponse response = get(url, path, offset);
  if (response.status != kPartialContent) return 0;
  if (range_start(header_value(response.headers, "content-range")) != offset)
    fail(ErrorKind::Io, "{} sends another part of {} than was asked for", url.origin, path);
  return offset;
}

}  // namespace wick::models
