#include "capi/states.hpp"

#include <wick/io.hpp>

#include "capi/arguments.hpp"
#include "capi/scopes.hpp"

namespace wick::capi {
namespace {

struct Renames {
  std::map<std::string, std::string>& names;
};

bool convert(const wick_value& value, Renames& to) {
  if (value.kind != WICK_VALUE_LIST || value.integer % 2 != 0) return false;
  const std::span items = checked_list(static_cast<const wick_value*>(value.items), value.integer);
  for (std::size_t i = 0; i < items.size(); i += 2) {
    std::string_view old_name;
    std::string_view new_name;
    if (!capi::convert(items[i], old_name) || !capi::convert(items[i + 1], new_name)) return false;
    if (!to.names.emplace(old_name, new_name).second)
      fail(ErrorKind::Value, R"(rename has "{}" twice)", old_name);
  }
  return true;
}

LoadOptions load_options(wick_values arguments) {
  LoadOptions options;
  std::string_view select;
  std::string_view strip_prefix;
  Renames renames{options.rename};
  bind_arguments(arguments, WICK_OPTION(device), WICK_OPTION(mmap), option("select", select),
                 option("strip_prefix", strip_prefix), option("rename", renames));
  options.select = select;
  options.strip_prefix = strip_prefix;
  return options;
}

wick_texts new_pairs(const std::map<std::string, std::string>& entries) {
  std::vector<std::string> texts;
  for (const auto& [key, value] : entries) texts.insert(texts.end(), {key, value});
  return new_texts(texts);
}

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_state_dict_new(wick_state_dict* state) {
  return guard("state_new", state, [] { return new_state({}); });
}

wick_error* wick_state_dict_set(wick_state_dict state, const char* name, wick_tensor tensor) {
  return guard("state_set", [&] {
    object_at<StateDict>(state)->set(std::string(required_text(name, "the name")),
                                     tensor_at(tensor));
  });
}

wick_error* wick_state_dict_get(wick_state_dict state, const char* name, wick_tensor* tensor) {
  return guard("state_get", tensor, [&] {
    return new_tensor(object_at<StateDict>(state)->at(required_text(name, "the name")));
  });
}

wick_error* wick_state_dict_count(wick_state_dict state, int64_t* count) {
  return guard("state_count", count, [&] { return std::ssize(*object_at<StateDict>(state)); });
}

wick_error* wick_state_dict_entry(wick_state_dict state, int64_t position, const char** name,
                                  wick_tensor* tensor) {
  return guard("state_entry", tensor, [&] {
    const auto entries = object_at<StateDict>(state);
    if (position < 0 || position >= std::ssize(*entries))
      fail(ErrorKind::Index, "there is no entry {} among {}", position, entries->size());
    const char*& place = required(name, "the name");
    place = new_text(entries->begin()[position].first);
    return new_tensor(entries->begin()[position].second);
  });
}

wick_error* wick_state_dict_set_metadata(wick_state_dict state, const char* key,
                                         const char* value) {
  return guard("state_set_metadata", [&] {
    const auto entries = object_at<StateDict>(state);
    const std::string name(required_text(key, "the key"));
    if (value != nullptr) {
      entries->metadata[name] = value;
    } else {
      entries->metadata.erase(name);
    }
  });
}

wick_error* wick_state_dict_get_metadata(wick_state_dict state, const char* key,
                                         const char** value) {
  return guard("state_get_metadata", value, [&] {
    const auto entries = object_at<StateDict>(state);
    const auto found = entries->metadata.find(std::string(required_text(key, "the key")));
    return found != entries->metadata.end() ? new_text(found->second) : nullptr;
  });
}

wick_error* wick_state_dict_metadata(wick_state_dict state, wick_texts* pairs) {
  return guard("state_metadata", pairs,
               [&] { return new_pairs(object_at<StateDict>(state)->metadata); });
}

wick_error* wick_state_dict_skipped(wick_state_dict state, wick_texts* pairs) {
  return guard("state_skipped", pairs,
               [&] { return new_pairs(object_at<StateDict>(state)->skipped); });
}

wick_error* wick_save(wick_state_dict state, const char* path) {
  return guard("save",
               [&] { save(*object_at<StateDict>(state), required_text(path, "the path")); });
}

wick_error* wick_load(const char* path, wick_values arguments, wick_state_dict* state) {
  return guard("load", state, [&] {
    return new_state(load(required_text(path, "the path"), load_options(arguments)));
  });
}

wick_error* wick_load_bytes(const void* bytes, int64_t count, wick_values arguments,
                            wick_state_dict* state) {
  return guard("load_bytes", state, [&] {
    const std::span all = checked_list(static_cast<const std::byte*>(bytes), count);
    return new_state(load_bytes(all, load_options(arguments)));
  });
}

wick_error* wick_read_idx(const char* path, wick_tensor* result) {
  return guard("read_idx", result,
               [&] { return new_tensor(read_idx(required_text(path, "the path"))); });
}
