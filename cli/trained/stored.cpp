#include "trained/stored.hpp"

#include <wick/text.hpp>

#include <charconv>
#include <cmath>

#include "format.hpp"

namespace wick::cli {

const std::string& stored_text(const StateDict& state, const std::string& key) {
  const auto found = state.metadata.find(key);
  if (found == state.metadata.end())
    fail(ErrorKind::Format, "{} has no {} in its metadata", state.source, key);
  return found->second;
}

void refuse_stored(const StateDict& state, const std::string& key) {
  fail(ErrorKind::Format, "{} is damaged, or from a later release: {} is {} in its metadata",
       state.source, key, quoted_name(stored_text(state, key)));
}

std::vector<double> stored_numbers(const StateDict& state, const std::string& key) {
  const std::string& list = stored_text(state, key);
  std::vector<double> numbers;
  for (const char* at = list.data(); at < list.data() + list.size(); ++at) {
    const auto [end, error] =
        std::from_chars(at, list.data() + list.size(), numbers.emplace_back());
    if (error != std::errc() || !std::isfinite(numbers.back()) || (*end != ' ' && *end != '\0'))
      refuse_stored(state, key);
    at = end;
  }
  return numbers;
}

std::vector<std::int64_t> stored_integers(const StateDict& state, const std::string& key,
                                          std::int64_t least, std::int64_t most) {
  std::vector<std::int64_t> integers;
  for (const double number : stored_numbers(state, key)) {
    if (number != std::trunc(number) || number < static_cast<double>(least) ||
        number > static_cast<double>(most))
      refuse_stored(state, key);
    integers.push_back(static_cast<std::int64_t>(number));
  }
  return integers;
}

std::int64_t stored_integer(const StateDict& state, const std::string& key, std::int64_t least,
                            std::int64_t most) {
  const std::vector<std::int64_t> integers = stored_integers(state, key, least, most);
  if (integers.size() != 1) refuse_stored(state, key);
  return integers[0];
}

std::string class_key(std::size_t number) { return text("class.{}", number); }

void store_classes(const std::vector<std::string>& names, Metadata& metadata) {
  for (std::size_t i = 0; i < names.size(); ++i) metadata[class_key(i)] = names[i];
}

}  // namespace wick::cli
