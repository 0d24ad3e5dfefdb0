#include "models/serving/schema/string_formats.hpp"

#include "base/text.hpp"

namespace wick::models::schema {
namespace {

/// RFC 3339, without the year 0, which many libraries refuse.
std::string date_pattern() {
  constexpr std::string_view kMultipleOf4 = "(0[48]|[2468][048]|[13579][26])";
  return text(R"(({}-({}|{}|{})|(\d\d{}|{}00)-02-29))",
              R"(([1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9]))",
              R"((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8]))", "(0[13-9]|1[0-2])-(29|30)",
              "(0[13578]|1[02])-31", kMultipleOf4, kMultipleOf4);
}

std::string time_pattern() {
  return R"(([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d))";
}

std::string duration_pattern() {
  const std::string time = R"(T(\d{1,6}H(\d{1,6}M(\d{1,6}S)?)?|\d{1,6}M(\d{1,6}S)?|\d{1,6}S))";
  const std::string date = R"((\d{1,4}Y(\d{1,4}M(\d{1,6}D)?)?|\d{1,4}M(\d{1,6}D)?|\d{1,6}D))";
  return text(R"(P({}({})?|{}|\d{{1,4}}W))", date, time, time);
}

/// The counts keep a label within 63 characters, and the name within 253.
std::string host_pattern(int min_dots) {
  return text(R"(([a-zA-Z0-9](-?[a-zA-Z0-9]){{0,27}}\.){{{},4}}[a-zA-Z]{{2,20}})", min_dots);
}

std::string uuid_pattern(std::string_view version) {
  return text("{0}{{8}}-{0}{{4}}-{1}{0}{{3}}-[89ab]{0}{{3}}-{0}{{12}}", "[0-9a-f]", version);
}

std::string ipv4_pattern() {
  return text(R"({0}(\.{0}){{3}})", R"((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d))");
}

/// Eight groups, or up to seven around a "::".
std::string ipv6_pattern() {
  const auto groups = [](int least, int most) {
    return text("[0-9a-fA-F]{{1,4}}(:[0-9a-fA-F]{{1,4}}){{{},{}}}", least - 1, most - 1);
  };
  std::string pattern = text("{}|{}::|::({})?", groups(8, 8), groups(1, 7), groups(1, 7));
  for (int before = 1; before < 7; ++before)
    pattern += text("|{}::{}", groups(before, before), groups(1, 7 - before));
  return pattern;
}

/// A URL's path, query and fragment.
std::string path_pattern() {
  const std::string letter = "[a-zA-Z0-9._~!$&()*+,;=:@-]|%[0-9a-fA-F]{2}";
  return text(R"((/({0})+)*/?(\?({0}|[/?])*)?(#({0}|[/?])*)?)", letter);
}

std::string url_pattern() {
  return text(R"([a-z][a-z0-9]{{1,15}}://{}(:([1-9]\d{{0,3}}|[1-5]\d{{4}}))?{})", host_pattern(0),
              path_pattern());
}

std::optional<std::string> unanchored_pattern(std::string_view format) {
  if (format == "date") return date_pattern();
  if (format == "time") return time_pattern();
  if (format == "date-time") return date_pattern() + 'T' + time_pattern();
  if (format == "duration") return duration_pattern();
  if (format == "uuid") return "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
  if (format.size() == 5 && format.starts_with("uuid") && format[4] >= '1' && format[4] <= '8')
    return uuid_pattern(format.substr(4));
  if (format == "hostname" || format == "idn-hostname") return host_pattern(0);
  if (format == "email" || format == "idn-email")
    return R"([\w+-](\.?[\w'+-]){0,31}@)" + host_pattern(1);
  if (format == "ipv4") return ipv4_pattern();
  if (format == "ipv6") return ipv6_pattern();
  if (format == "ipvanyaddress") return ipv4_pattern() + '|' + ipv6_pattern();
  if (format == "uri" || format == "iri") return url_pattern();
  if (format == "uri-reference" || format == "iri-reference")
    return url_pattern() + '|' + path_pattern();
  if (format == "json-pointer") return "(/([^~/]|~[01])*)*";
  return {};
}

}  // namespace

std::optional<std::string> pattern_of_format(std::string_view format) {
  const std::optional<std::string> pattern = unanchored_pattern(format);
  return pattern ? text("^({})$", *pattern) : pattern;
}

}  // namespace wick::models::schema
