#include "models/hub/environment.hpp"

#include <wick/models/download.hpp>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "base/os/home_folder.hpp"
#include "base/os/process.hpp"
#include "models/hub/http_text.hpp"

namespace wick::models {
namespace {

std::optional<std::string> path_variable(const char* name) {
  std::optional<std::string> path = os::environment(name);
  if (path && path->starts_with("~/")) path->replace(0, 1, os::home_folder());
  return path;
}

std::string hugging_face_home() {
  const std::string caches =
      path_variable("XDG_CACHE_HOME").value_or(os::home_folder() + "/.cache");
  return path_variable("HF_HOME").value_or(caches + "/huggingface");
}

bool is_switched_on(const std::optional<std::string>& value) {
  const std::string word = ascii_lowercase(value.value_or(""));
  return word == "1" || word == "on" || word == "yes" || word == "true";
}

}  // namespace

std::filesystem::path cache_folder() {
  for (const char* name : {"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}) {
    if (const auto folder = path_variable(name)) return *folder;
  }
  return hugging_face_home() + "/hub";
}

std::string hub_endpoint() {
  return os::environment("HF_ENDPOINT").value_or("https://huggingface.co");
}

std::string saved_token() {
  if (is_switched_on(os::environment("HF_HUB_DISABLE_IMPLICIT_TOKEN"))) return {};
  for (const char* name : {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}) {
    const std::string value = os::environment(name).value_or("");
    if (!trim_spaces(value).empty()) return value;
  }
  constexpr std::size_t kMaxBytes = 16 << 10;
  std::string token(kMaxBytes, '\0');
  std::ifstream file(std::filesystem::path(
      path_variable("HF_TOKEN_PATH").value_or(hugging_face_home() + "/token")));
  token.resize(file.read(token.data(), kMaxBytes).gcount());
  // Some editors on Windows start a file with a byte-order mark.
  return token.starts_with("\xEF\xBB\xBF") ? token.substr(3) : token;
}

std::int64_t hub_timeout_seconds() {
  constexpr std::int64_t kDay = 86'400;
  std::int64_t seconds = 30;
  const std::string given = os::environment("HF_HUB_DOWNLOAD_TIMEOUT").value_or("");
  std::from_chars(given.data(), given.data() + given.size(), seconds);
  return std::clamp<std::int64_t>(seconds, 1, kDay);
}

bool is_hub_offline() {
  const std::optional<std::string> value = os::environment("HF_HUB_OFFLINE");
  return is_switched_on(value ? value : os::environment("TRANSFORMERS_OFFLINE"));
}

}  // namespace wick::models
