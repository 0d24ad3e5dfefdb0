#include <wick/models.h>
#include <wick/models/download.hpp>
#include <wick/models/pretrained.hpp>

#include "capi/arguments.hpp"
#include "capi/boundary.hpp"
#include "capi/callback.hpp"

namespace wick::capi {
namespace {

constinit thread_local const wick_download_request* current_download_request = nullptr;

/// Asks a C caller's closure, as models/download.h describes.
class ClosureTransport final : public models::Transport {
 public:
  models::HttpResponse get(const models::HttpRequest& http) override {
    constexpr int kHighestStatus = 999;
    constexpr std::size_t kHeaderBytes = 256 << 10;
    std::string headers(kHeaderBytes, '\0');
    wick_download_request request = with_buffer(std::as_writable_bytes(std::span(headers)));
    request.url = http.url.c_str();
    request.headers = http.headers.c_str();
    request.timeout_seconds = http.timeout_seconds;
    const auto status = static_cast<int>(number(ask(WICK_DOWNLOAD_GET, request), kHighestStatus));
    return {status, headers.substr(0, headers.find('\0'))};
  }

  std::size_t read(std::span<std::byte> buffer) override {
    return number(ask(WICK_DOWNLOAD_READ, with_buffer(buffer)), buffer.size());
  }

  void report(const models::DownloadProgress& progress) const {
    wick_download_request request{};
    request.file = progress.file.c_str();
    request.done_bytes = progress.done_bytes;
    request.total_bytes = progress.total_bytes;
    (void)ask(WICK_DOWNLOAD_PROGRESS, request);
  }

  std::shared_ptr<const Callback> closure;

 private:
  static wick_download_request with_buffer(std::span<std::byte> buffer) {
    wick_download_request request{};
    request.buffer = buffer.data();
    request.count = std::ssize(buffer);
    return request;
  }

  static std::size_t number(const Tensor& answer, std::size_t most) {
    const double value = answer.defined() ? answer.item<double>() : -1;
    if (value >= 0 && value <= static_cast<double>(most)) return static_cast<std::size_t>(value);
    fail(ErrorKind::Value, "the transport must return a number from 0 to {}", most);
  }

  [[nodiscard]] Tensor ask(std::int64_t kind, wick_download_request request) const {
    request.size = sizeof request;
    request.kind = kind;
    const Override asking(current_download_request, &request);
    return closure->one_result({}, "the transport");
  }
};

}  // namespace

template <>
struct Converter<ClosureTransport> {
  static bool read(const wick_value& value, ClosureTransport& to) {
    if (value.kind == WICK_VALUE_HANDLE) to.closure = object_at<Callback>(value.integer);
    return value.kind == WICK_VALUE_HANDLE;
  }
};

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_find_model(const char* name, const char** folder) {
  return guard(nullptr, folder, [&] {
    return new_text(models::find_model(required_text(name, "the name")).string());
  });
}

wick_error* wick_get_download_request(wick_download_request* request) {
  return guard("get_download_request", [&] {
    if (current_download_request == nullptr)
      fail(ErrorKind::Value, "no transport is running on this thread");
    wick_download_request filled = *current_download_request;
    fill_known(required(request, "the output"), filled);
  });
}

wick_error* wick_download(const char* name, wick_values arguments, const char** folder) {
  return guard(nullptr, folder, [&] {
    ClosureTransport transport;
    models::DownloadOptions options;
    std::string_view revision;
    std::string_view token;
    bind_arguments(arguments, needed("transport", transport), option("revision", revision),
                   option("token", token), option("weights", options.weights),
                   option("update", options.update));
    options.revision = revision;
    options.token = token;
    options.progress = [&](const models::DownloadProgress& now) { transport.report(now); };
    return new_text(models::download(required_text(name, "the name"), transport, options).string());
  });
}
