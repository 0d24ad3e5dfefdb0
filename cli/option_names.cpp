#include "option_names.hpp"

#include <string_view>

namespace wick::cli {

std::string with_flag_names(std::string message) {
  constexpr std::string_view kLead = "he option ";
  for (std::size_t at = 0; (at = message.find(kLead, at + 1)) != std::string::npos;) {
    message.replace(at - 1, kLead.size() + 1, "--");
    for (++at; (message[at] >= 'a' && message[at] <= 'z') || message[at] == '_'; ++at) {
      if (message[at] == '_') message[at] = '-';
    }
  }
  return message;
}

}  // namespace wick::cli
