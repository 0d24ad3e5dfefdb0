// The system's libcurl, which the program neither links nor needs until it downloads.
#pragma once

namespace wick::cli {

/// Finds a function of libcurl, which the first call loads for good. Null if either is missing.
void* find_curl_function(const char* name);

}  // namespace wick::cli
