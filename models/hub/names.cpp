#include "models/hub/names.hpp"

#include <wick/models/download.hpp>

#include <algorithm>

#include "models/hub/gguf/source.hpp"
#include "models/hub/onnx_files.hpp"

namespace wick::models {

bool is_digest(std::string_view digest, std::size_t digits) {
  return digest.size() == digits &&
         digest.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool is_plain_path(std::string_view path) {
  // With this, "models--OWNER--NAME" fits in the 255 bytes of a file's name.
  constexpr std::size_t kMaxLength = 240;
  constexpr std::string_view kAllowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.+/";
  if (path.size() > kMaxLength || path.find_first_not_of(kAllowed) != std::string_view::npos)
    return false;
  const std::string enclosed = '/' + std::string(path) + '/';
  return std::ranges::none_of(
      std::initializer_list<const char*>{"//", "/.", "./"},
      [&](const char* pair) { return enclosed.find(pair) != std::string::npos; });
}

std::optional<HubName> HubName::parse(std::string_view name) {
  const std::size_t sign = name.find('@');
  std::string_view repository = name.substr(0, sign);
  std::string_view file;
  // A repository's own name may end in ".onnx".
  if (gguf::has_extension(repository) ||
      (is_onnx_name(repository) && std::ranges::count(repository, '/') > 1)) {
    if (!is_plain_path(repository) || std::ranges::count(repository, '/') < 2) return std::nullopt;
    const std::size_t slash = repository.find('/', repository.find('/') + 1);
    file = repository.substr(slash + 1);
    repository = repository.substr(0, slash);
  }
  const std::string_view revision = sign == std::string_view::npos ? "main" : name.substr(sign + 1);
  // The cache writes the slash as "--", so a name with "--" would share another model's folder.
  if (!is_plain_path(repository) || std::ranges::count(repository, '/') > 1 ||
      repository.find("--") != std::string_view::npos || !is_plain_path(revision)) {
    return std::nullopt;
  }
  return HubName{std::string(repository), std::string(revision), std::string(file),
                 sign != std::string_view::npos};
}

bool is_hub_name(std::string_view name) { return HubName::parse(name).has_value(); }

}  // namespace wick::models
