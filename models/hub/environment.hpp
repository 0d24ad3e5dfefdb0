// The environment variables of Hugging Face's tools.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace wick::models {

std::filesystem::path cache_folder();
std::string hub_endpoint();
/// Empty if there is none.
std::string saved_token();
std::int64_t hub_timeout_seconds();

}  // namespace wick::models
