#include "models/families/labels.hpp"

#include <charconv>

#include "base/text.hpp"

namespace wick::models {

std::int64_t checked_classes(const Json& count, std::int64_t otherwise) {
  return count.integer(otherwise) == 0 ? 0 : count.count(kMostClasses, otherwise);
}

std::int64_t label_count(const Json& config, std::int64_t otherwise) {
  if (config["id2label"].is_null()) return checked_classes(config["num_labels"], otherwise);
  std::int64_t count = 0;
  config["id2label"].each_member(
      [&](const std::string& /*id*/, const Json& /*label*/) { ++count; });
  return count;
}

std::vector<std::string> numbered_labels(std::int64_t count, std::string_view placeholder) {
  std::vector<std::string> labels(count);
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = text("{}{}", placeholder, i);
  return labels;
}

std::vector<std::string> label_names(const Json& names, std::int64_t count,
                                     std::string_view placeholder) {
  std::vector<std::string> labels = numbered_labels(count, placeholder);
  const auto text_of = [](const Json& name) {
    return name.is_number() ? name.dump() : name.string();
  };
  if (names.is_array()) {
    const std::vector<Json> items = names.items();
    if (items.size() != labels.size())
      names.refuse(text("but there are {} classes", labels.size()));
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = text_of(items[i]);
    return labels;
  }
  names.each_member([&](const std::string& key, const Json& name) {
    std::size_t id = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), id);
    if (error != std::errc() || end != key.data() + key.size() || id >= labels.size())
      name.refuse(text("but its key must be a class's number, below {}", labels.size()));
    labels[id] = text_of(name);
  });
  return labels;
}

}  // namespace wick::models
