#include "models/hub/http_text.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace wick::models {
namespace {

/// Removes the text up to the first of the `ends` from `rest`, and returns it.
std::string_view take_until(std::string_view& rest, std::string_view ends) {
  const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
  rest.remove_prefix(taken.size());
  return taken;
}

std::optional<std::int64_t> parse_decimal(std::string_view digits) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  return number;
}

bool is_host(std::string_view host) {
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']');
  if (is_ipv6) host = host.substr(1, host.size() - 2);
  const char* allowed = is_ipv6 ? "0123456789abcdef:." : "0123456789abcdefghijklmnopqrstuvwxyz-._";
  return !host.empty() && host.find_first_not_of(allowed) == std::string_view::npos;
}

}  // namespace

std::string ascii_lowercase(std::string_view mixed) {
  std::string lower(mixed);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string_view trim_spaces(std::string_view padded) {
  constexpr std::string_view kSpaces = " \t\r\n";
  padded.remove_prefix(std::min(padded.find_first_not_of(kSpaces), padded.size()));
  return padded.substr(0, padded.find_last_not_of(kSpaces) + 1);
}

std::optional<Url> Url::parse(std::string_view url) {
  constexpr std::size_t kMaxLength = 16 << 10;
  constexpr std::int64_t kHighestPort = 65'535;
  const std::string scheme = ascii_lowercase(take_until(url, ":"));
  if ((scheme != "http" && scheme != "https") || !url.starts_with("://") || url.size() > kMaxLength)
    return std::nullopt;
  url.remove_prefix(3);

  std::string host = ascii_lowercase(take_until(url, "/?#"));
  const std::int64_t usual_port = scheme == "https" ? 443 : 80;
  std::int64_t port = usual_port;
  if (const std::size_t colon = host.rfind(':'); colon != std::string::npos && host.back() != ']') {
    port = parse_decimal(std::string_view(host).substr(colon + 1)).value_or(0);
    host.resize(colon);
  }
  if (!is_host(host) || port < 1 || port > kHighestPort) return std::nullopt;

  Url parsed{scheme + "://" + host, url.starts_with('/') ? "" : "/"};
  if (port != usual_port) parsed.origin += text(":{}", port);
  for (const char c : take_until(url, "#")) {
    const bool is_visible = c > ' ' && c <= '~' && c != '\\';
    parsed.target +=
        is_visible ? std::string(1, c) : text("%{:02X}", static_cast<unsigned char>(c));
  }
  return parsed;
}

std::optional<Url> Url::follow(std::string_view link) const {
  if (link.empty()) return std::nullopt;
  if (link.starts_with("//")) return parse(text("{}:{}", is_secure() ? "https" : "http", link));
  const std::size_t mark = link.find_first_of(":/?#");
  if (mark != std::string_view::npos && link[mark] == ':') return parse(link);
  std::string base = link.starts_with('/') ? "" : target.substr(0, target.find('?'));
  if (!link.starts_with('?')) base.resize(base.rfind('/') + 1);
  return parse(text("{}{}{}", origin, base, link));
}

std::string header_value(std::string_view headers, std::string_view name) {
  std::string values;
  while (!(headers = trim_spaces(headers)).empty()) {
    std::string_view line = take_until(headers, "\n");
    if (ascii_lowercase(take_until(line, ":")) != name || line.empty()) continue;
    values.append(values.empty() ? "" : ", ").append(trim_spaces(line.substr(1)));
  }
  return values;
}

std::string_view next_page(std::string_view links) {
  for (take_until(links, "<"); !links.empty();) {
    const std::string_view link = take_until(links, ">").substr(1);
    const std::string parameters = ascii_lowercase(take_until(links, "<"));
    for (const char* relation : {R"(rel="next")", "rel=next"}) {
      if (parameters.find(relation) != std::string::npos) return link;
    }
  }
  return {};
}

std::optional<std::int64_t> range_start(std::string_view content_range) {
  constexpr std::string_view kUnit = "bytes ";
  if (!content_range.starts_with(kUnit)) return std::nullopt;
  content_range.remove_prefix(kUnit.size());
  return parse_decimal(take_until(content_range, "-"));
}

}  // namespace wick::models
