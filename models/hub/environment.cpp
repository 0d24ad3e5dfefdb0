#include "models/hub/environment.hpp"

#include <wick/models/download.hpp>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "base/fail.hpp"
#include "base/os/home_folder.hpp"
#include "base/os/process.hpp"
#include "models/hub/http_text.hpp"

namespace wick::models {
namespace {

/// Replaces each $NAME and ${NAME} that is set, as Python's `expandvars` does. Files such as
/// systemd's units and Docker's lists of variables leave them as they are written.
std::string with_variables(std::string path) {
  constexpr std::string_view kLetters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  for (std::size_t at = 0; (at = path.find('$', at)) != std::string::npos;) {
    const std::size_t braces = path[at + 1] == '{' ? 1 : 0;
    const std::size_t start = at + 1 + braces;
    const std::size_t end = std::min(path.find_first_not_of(kLetters, start), path.size());
    const auto value = os::environment(path.substr(start, end - start).c_str());
    const bool is_set = value && (braces == 0 || path[end] == '}');
    if (is_set) path.replace(at, end + braces - at, *value);
    at += is_set ? value->size() : 1;
  }
  return path;
}

std::optional<std::string> path_variable(const char* name) {
  std::optional<std::string> path = os::environment(name);
  if (!path) return std::nullopt;
  if (*path == "~" || path->starts_with("~/")) path->replace(0, 1, os::home_folder());
  return with_variables(*path);
}

/// Nothing if no variable places it, and the user has no home.
std::optional<std::string> hugging_face_home() {
  if (auto folder = path_variable("HF_HOME")) return folder;
  if (const auto caches = path_variable("XDG_CACHE_HOME")) return *caches + "/huggingface";
  const std::string home = os::home_folder();
  return home.empty() ? std::nullopt : std::optional(home + "/.cache/huggingface");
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
  if (const auto home = hugging_face_home()) return *home + "/hub";
  fail(ErrorKind::Io, "this user has no home folder for the Hugging Face cache: set HF_HOME");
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
  const std::optional<std::string> home = hugging_face_home();
  std::ifstream file(
      std::filesystem::path(path_variable("HF_TOKEN_PATH").value_or(home ? *home + "/token" : "")));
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
