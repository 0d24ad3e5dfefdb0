#include "printable.hpp"

#include "base/text.hpp"
#include "io/json.hpp"

namespace wick::cli {

std::string printable(std::string_view plain) {
  std::string shown;
  for (const unsigned char byte : files::as_utf8(plain)) {
    const bool ends_c1 = byte >= 0x80 && byte < 0xa0 && shown.ends_with('\xc2');
    if (ends_c1) shown.pop_back();
    if (ends_c1 || byte < 0x20 || byte == 0x7f) {
      shown += text("\\u{:04x}", byte);
    } else {
      shown += static_cast<char>(byte);
    }
  }
  return shown;
}

std::string in_quotes(std::string_view plain) { return printable(files::json_string(plain)); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string metadata_as_json(const Metadata& metadata) {
  std::string pairs;
  for (const auto& [key, value] : metadata)
    pairs += text("{}{}: {}", pairs.empty() ? "" : ", ", in_quotes(key), in_quotes(value));
  return '{' + pairs + '}';
}

std::string metadata_as_lines(const Metadata& metadata) {
  constexpr std::size_t kLongestValue = 200;
  std::string lines = metadata.empty() ? "" : "\nmetadata:\n";
  for (const auto& [key, value] : metadata) {
    lines += text("  {} = {}{}\n", printable(key), printable(value.substr(0, kLongestValue)),
                  value.size() > kLongestValue ? "..." : "");
  }
  return lines;
}

}  // namespace wick::cli
