#include "json_text.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

#include "base/text.hpp"

namespace wick::cli {

std::string json_string(std::string_view plain) {
  return nlohmann::json(plain).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_number(float value) { return std::isfinite(value) ? text("{}", value) : "null"; }

}  // namespace wick::cli
