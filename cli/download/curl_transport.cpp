// Uses libcurl's multi interface, which lets the caller pull a body piece by piece.
#include "download/curl_transport.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <sstream>
#include <utility>

#include "format.hpp"
#include "os/system_curl.hpp"

namespace wick::cli {
namespace {

// These numbers and types are libcurl's ABI, so the build needs none of its headers.
using CurlLong = long;

constexpr CurlLong kCurlGlobalDefault = 3;
constexpr CurlLong kCurlSslNativeCa = 16;
constexpr int kCurlInfoResponseCode = 0x200002;
constexpr int kCurlOptBufferSize = 98;
constexpr int kCurlOptSslOptions = 216;
constexpr int kCurlOptWriteData = 10'001;
constexpr int kCurlOptUrl = 10'002;
constexpr int kCurlOptErrorBuffer = 10'010;
constexpr int kCurlOptHttpHeader = 10'023;
constexpr int kCurlOptHeaderData = 10'029;
constexpr int kCurlOptCaInfo = 10'065;
constexpr int kCurlOptWriteFunction = 20'011;
constexpr int kCurlOptHeaderFunction = 20'079;
constexpr std::size_t kCurlErrorSize = 256;

struct CurlMessage {
  int kind;
  void* easy;
  union {
    void* unused;
    int result;
  };
};

template <class Function>
Function* curl_function(const char* name) {
  void* const function = find_curl_function(name);
  if (function == nullptr) {
    fail(ErrorKind::Io,
         "this system has no libcurl. Install it (libcurl4 on Debian and Ubuntu; on Windows put "
         "libcurl.dll beside the program), or get the model with `hf download` or Go's "
         "hub.Download, or name a folder that has it");
  }
  return reinterpret_cast<Function*>(function);
}

struct Curl {
#define WICK_CURL(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = curl_function<__VA_ARGS__>("curl_" #name)
  WICK_CURL(global_init, int(CurlLong));
  WICK_CURL(easy_init, void*());
  WICK_CURL(easy_setopt, int(void*, int, ...));
  WICK_CURL(easy_getinfo, int(void*, int, ...));
  WICK_CURL(easy_strerror, const char*(int));
  WICK_CURL(easy_cleanup, void(void*));
  WICK_CURL(slist_append, void*(void*, const char*));
  WICK_CURL(slist_free_all, void(void*));
  WICK_CURL(multi_init, void*());
  WICK_CURL(multi_add_handle, int(void*, void*));
  WICK_CURL(multi_remove_handle, int(void*, void*));
  WICK_CURL(multi_perform, int(void*, int*));
  WICK_CURL(multi_wait, int(void*, void*, unsigned, int, int*));
  WICK_CURL(multi_info_read, CurlMessage*(void*, int*));
  WICK_CURL(multi_cleanup, int(void*));
#undef WICK_CURL
};

/// A callback's result other than the number of bytes makes libcurl end the transfer.
std::size_t keep_body(char* bytes, std::size_t /*one*/, std::size_t count, void* body) noexcept {
  try {
    static_cast<std::string*>(body)->append(bytes, count);
    return count;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}

std::size_t keep_header(char* line, std::size_t one, std::size_t count, void* headers) noexcept {
  constexpr std::size_t kMaxBytes = 256 << 10;
  auto& kept = *static_cast<std::string*>(headers);
  // A proxy's answer, or an interim one, may come before the real response.
  if (std::string_view(line, count).starts_with("HTTP/")) kept.clear();
  return kept.size() > kMaxBytes ? 0 : keep_body(line, one, count, headers);
}

class CurlTransport final : public models::Transport, detail::Pinned {
 public:
  ~CurlTransport() override {
    if (!curl_) return;
    abandon(*curl_);
    curl_->multi_cleanup(multi_);
  }

  models::HttpResponse get(const models::HttpRequest& request) override {
    const Curl& curl = loaded();
    abandon(curl);
    origin_ = request.url.substr(0, request.url.find('/', std::strlen("https://")));
    timeout_ = std::chrono::seconds(request.timeout_seconds);
    start(curl, request);
    wait_for_body(curl);
    CurlLong status = 0;
    curl.easy_getinfo(easy_, kCurlInfoResponseCode, &status);
    return {static_cast<int>(status), headers_};
  }

  std::size_t read(std::span<std::byte> buffer) override {
    wait_for_body(loaded());
    const std::size_t count = body_.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
    body_.erase(0, count);
    return count;
  }

 private:
  const Curl& loaded() {
    if (!curl_) {
      curl_ = std::make_unique<Curl>();
      if (curl_->global_init(kCurlGlobalDefault) == 0) multi_ = curl_->multi_init();
    }
    if (multi_ == nullptr) fail(ErrorKind::Io, "libcurl does not start");
    return *curl_;
  }

  void abandon(const Curl& curl) {
    if (easy_ != nullptr) {
      curl.multi_remove_handle(multi_, easy_);
      curl.easy_cleanup(std::exchange(easy_, nullptr));
    }
    curl.slist_free_all(std::exchange(request_headers_, nullptr));
    headers_.clear();
    body_.clear();
    result_.reset();
    error_ = {};
  }

  void start(const Curl& curl, const models::HttpRequest& request) {
    easy_ = curl.easy_init();
    if (easy_ == nullptr) throw std::bad_alloc();
    std::istringstream lines(request.headers);
    for (std::string line; std::getline(lines >> std::ws, line, '\r');) {
      void* const longer = curl.slist_append(request_headers_, line.c_str());
      if (longer == nullptr) throw std::bad_alloc();
      request_headers_ = longer;
    }
    const auto set = [&](int option, auto value) { curl.easy_setopt(easy_, option, value); };
    set(kCurlOptUrl, request.url.c_str());
    set(kCurlOptHttpHeader, request_headers_);
    set(kCurlOptErrorBuffer, error_.data());
    set(kCurlOptHeaderFunction, keep_header);
    set(kCurlOptHeaderData, &headers_);
    set(kCurlOptWriteFunction, keep_body);
    set(kCurlOptWriteData, &body_);
    set(kCurlOptBufferSize, CurlLong{256 << 10});
    // On Windows, a libcurl that was built with OpenSSL knows no certificates otherwise.
    set(kCurlOptSslOptions, kCurlSslNativeCa);
    // libcurl leaves these variables to the program. The last one that is set counts.
    for (const char* name : {"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}) {
      const char* file = std::getenv(name);
      if (file != nullptr && *file != '\0') set(kCurlOptCaInfo, file);
    }
    if (curl.multi_add_handle(multi_, easy_) != 0) throw std::bad_alloc();
  }

  /// Returns once some of the body has come, or the response has ended well.
  void wait_for_body(const Curl& curl) {
    constexpr int kPollMilliseconds = 100;
    const auto deadline = std::chrono::steady_clock::now() + timeout_;
    while (body_.empty() && !result_) {
      if (std::chrono::steady_clock::now() > deadline)
        fail(ErrorKind::Io, "{} has sent nothing for {} s", origin_, timeout_.count());
      int count = 0;
      if (curl.multi_wait(multi_, nullptr, 0, kPollMilliseconds, &count) != 0 ||
          curl.multi_perform(multi_, &count) != 0) {
        fail(ErrorKind::Io, "libcurl has failed");
      }
      if (const CurlMessage* done = curl.multi_info_read(multi_, &count)) result_ = done->result;
    }
    if (const int code = result_.value_or(0); body_.empty() && code != 0) {
      fail(ErrorKind::Io, "the connection to {} failed: {}", origin_,
           error_[0] != '\0' ? error_.data() : curl.easy_strerror(code));
    }
  }

  std::unique_ptr<const Curl> curl_;
  /// It keeps the connections from one request to the next.
  void* multi_ = nullptr;
  void* easy_ = nullptr;
  void* request_headers_ = nullptr;
  std::string origin_;
  std::chrono::seconds timeout_{};
  std::string headers_;
  /// What has come and is not read yet.
  std::string body_;
  /// libcurl's code, once the transfer has ended.
  std::optional<int> result_;
  std::array<char, kCurlErrorSize> error_{};
};

}  // namespace

std::unique_ptr<models::Transport> curl_transport() { return std::make_unique<CurlTransport>(); }

}  // namespace wick::cli
