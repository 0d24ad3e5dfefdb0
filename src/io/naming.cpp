#include "io/naming.hpp"

#include <set>
#include <utility>

#include "base/fail.hpp"

namespace wick::files {
namespace {

/// Users write a prefix with or without its trailing dot.
std::string_view without_dot(std::string_view part) {
  return part.ends_with('.') ? part.substr(0, part.size() - 1) : part;
}

/// Whether `name` is `part`, or a dotted name below it. Everything is below the empty name.
bool has_dotted_prefix(std::string_view name, std::string_view part) {
  return part.empty() ||
         (name.starts_with(part) && (name.size() == part.size() || name[part.size()] == '.'));
}

/// Also removes the dot after the prefix. A name that equals the prefix is left unchanged.
std::string_view without_prefix(std::string_view name, std::string_view prefix) {
  if (prefix.empty() || !name.starts_with(prefix)) return name;
  std::string_view rest = name.substr(prefix.size());
  if (!prefix.ends_with('.') && rest.starts_with('.')) rest.remove_prefix(1);
  return rest.empty() ? name : rest;
}

/// The first parts of the names, for a message.
std::string top_level_names(const Catalog& catalog) {
  constexpr std::size_t kMaxShown = 8;
  std::set<std::string_view> seen;
  std::string parts;
  for (const StoredTensor& tensor : catalog.tensors) {
    const auto part = std::string_view(tensor.name).substr(0, tensor.name.find('.'));
    if (!seen.insert(part).second) continue;
    if (seen.size() > kMaxShown) return parts + " and more";
    parts += text(R"({}"{}")", parts.empty() ? "" : ", ", part);
  }
  return parts.empty() ? "none" : parts;
}

void select(Catalog& catalog, std::string_view part) {
  const auto is_apart = [&](std::string_view name) {
    return !has_dotted_prefix(name, part) && !has_dotted_prefix(part, name);
  };
  std::erase_if(catalog.unsupported, [&](const UnsupportedObject& x) { return is_apart(x.name); });
  std::erase_if(catalog.skipped, [&](const auto& entry) { return is_apart(entry.first); });
  const std::string parts = top_level_names(catalog);
  std::erase_if(catalog.tensors,
                [&](const StoredTensor& x) { return !has_dotted_prefix(x.name, part); });
  if (catalog.tensors.empty() && catalog.unsupported.empty() && catalog.skipped.empty()) {
    fail(ErrorKind::Value, R"({} has no tensors under "{}" to select: it has {})", catalog.source,
         part, parts);
  }
}

class Renamer {
 public:
  explicit Renamer(const std::map<std::string, std::string>& rename) {
    for (const auto& [old_name, new_name] : rename) {
      if (!rules_.emplace(without_dot(old_name), without_dot(new_name)).second)
        fail(ErrorKind::Value, R"(rename has "{}" twice)", without_dot(old_name));
      unused_.insert(without_dot(old_name));
    }
  }

  std::string operator()(std::string_view name) {
    const Rule* longest = nullptr;
    for (const Rule& rule : rules_) {
      if (!has_dotted_prefix(name, rule.first)) continue;
      unused_.erase(rule.first);
      longest = &rule;
    }
    if (longest == nullptr) return std::string(name);
    const auto& [from, to] = *longest;
    const std::string_view rest =
        from.empty() ? name : name.substr(std::min(from.size() + 1, name.size()));
    return text("{}{}{}", to, to.empty() || rest.empty() ? "" : ".", rest);
  }

  [[nodiscard]] const std::set<std::string_view>& unused() const { return unused_; }

 private:
  using Rule = std::pair<const std::string_view, std::string_view>;

  /// A prefix sorts before the names under it, so the last matching rule is the longest.
  std::map<std::string_view, std::string_view> rules_;
  std::set<std::string_view> unused_;
};

}  // namespace

void select_and_rename(Catalog& catalog, const LoadOptions& options) {
  const std::string_view part = without_dot(options.select);
  if (!part.empty()) select(catalog, part);

  Renamer renamed(options.rename);
  std::map<std::string, std::string> old_names;
  for (StoredTensor& tensor : catalog.tensors) {
    std::string_view name = tensor.name;
    if (!part.empty() && name != part) name.remove_prefix(part.size() + 1);
    name = without_prefix(name, options.strip_prefix);
    const auto [place, fresh] = old_names.try_emplace(renamed(name), tensor.name);
    if (!fresh && place->second == tensor.name)
      fail(ErrorKind::Format, R"({} has two tensors named "{}")", catalog.source, tensor.name);
    if (!fresh) {
      fail(ErrorKind::Value, R"("{}" and "{}" of {} would both be named "{}")", place->second,
           tensor.name, catalog.source, place->first);
    }
    tensor.name = place->first;
  }
  if (!renamed.unused().empty() && catalog.unsupported.empty()) {
    fail(ErrorKind::Value, R"({} has no "{}" to rename)", catalog.source,
         *renamed.unused().begin());
  }
}

}  // namespace wick::files
