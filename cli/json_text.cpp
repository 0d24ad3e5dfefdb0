#include "json_text.hpp"

namespace wick::cli {

std::string json_object(const JsonMembers& members) {
  const auto to_json = [](const auto& member) {
    return json_string(member.first) + ": " + member.second;
  };
  return '{' + join(members, to_json) + '}';
}

}  // namespace wick::cli
