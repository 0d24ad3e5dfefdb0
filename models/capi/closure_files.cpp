#include "models/capi/closure_files.hpp"

#include <wick/models/files.h>

#include <cmath>

namespace wick::capi {
namespace {

constinit thread_local const wick_file_request* current_file_request = nullptr;

Tensor ask_for_file(const Callback& closure, const std::string& path,
                    std::span<std::byte> contents) {
  const wick_file_request request{sizeof request, path.c_str(), contents.data(),
                                  std::ssize(contents)};
  const Override asking(current_file_request, &request);
  return closure.one_result({}, "the closure of files");
}

}  // namespace

std::optional<std::int64_t> ClosureFiles::size(const std::string& path) const {
  const Tensor answer = ask_for_file(*closure, path, {});
  if (!answer.defined()) return std::nullopt;
  const auto bytes = answer.item<double>();
  if (!(bytes >= 0 && bytes < 0x1p63) || bytes != std::floor(bytes))
    fail(ErrorKind::Value, "the file system says that {} has {} bytes", path, bytes);
  return static_cast<std::int64_t>(bytes);
}

void ClosureFiles::read(const std::string& path, std::span<std::byte> contents) const {
  (void)ask_for_file(*closure, path, contents);
}

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_get_file_request(wick_file_request* request) {
  return guard("get_file_request", [&] {
    if (current_file_request == nullptr)
      fail(ErrorKind::Value, "no closure of files is running on this thread");
    wick_file_request filled = *current_file_request;
    fill_known(required(request, "the output"), filled);
  });
}
