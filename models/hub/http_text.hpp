// Parses URLs and the headers of a response.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wick::models {

std::string ascii_lowercase(std::string_view mixed);
std::string_view trim_spaces(std::string_view padded);

/// An http or https URL. The transport gets it rebuilt from these parts, so no other parser can see
/// another host in it than this one did.
struct Url {
  /// It returns nothing for another scheme, a user's name, or a host that is not plain ASCII.
  static std::optional<Url> parse(std::string_view url);

  /// Where a link from this URL leads. The link may be relative.
  [[nodiscard]] std::optional<Url> follow(std::string_view link) const;
  [[nodiscard]] bool is_secure() const { return origin.starts_with("https:"); }

  /// The scheme, the host and any port but the default, in lowercase.
  std::string origin;
  /// The path and the query, which start with a slash. Errors leave it out, as it may be signed.
  std::string target;
};

/// The values of the headers with that lowercase name, joined by commas.
std::string header_value(std::string_view headers, std::string_view name);

/// The link to the next page in a Link header, or an empty text.
std::string_view next_page(std::string_view links);

/// The first byte in a Content-Range header.
std::optional<std::int64_t> range_start(std::string_view content_range);

}  // namespace wick::models
