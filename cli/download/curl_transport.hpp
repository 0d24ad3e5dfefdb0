#pragma once

#include <wick/models/download.hpp>

#include <memory>

namespace wick::cli {

/// A transport over the system's libcurl, which is loaded only at the first request.
std::unique_ptr<models::Transport> curl_transport();

}  // namespace wick::cli
