#include "capi/states.hpp"

#include <wick/io.hpp>

using namespace wick;
using namespace wick::capi;

wick_error* wick_state_new(wick_state* state) {
  return guard("state_new", state, [] { return new_state({}); });
}

wick_error* wick_state_set(wick_state state, const char* name, wick_tensor tensor) {
  return guard("state_set", [&] {
    object_at<StateDict>(state)->set(std::string(required_text(name, "the name")),
                                     tensor_at(tensor));
  });
}

wick_error* wick_state_get(wick_state state, const char* name, wick_tensor* tensor) {
  return guard("state_get", tensor, [&] {
    return new_tensor(object_at<StateDict>(state)->at(required_text(name, "the name")));
  });
}

wick_error* wick_state_count(wick_state state, int64_t* count) {
  return guard("state_count", count, [&] { return std::ssize(*object_at<StateDict>(state)); });
}

wick_error* wick_state_entry(wick_state state, int64_t position, const char** name,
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

wick_error* wick_save(wick_state state, const char* path) {
  return guard("save",
               [&] { save(*object_at<StateDict>(state), required_text(path, "the path")); });
}

wick_error* wick_load(const char* path, wick_bool mmap, wick_state* state) {
  return guard("load", state, [&] {
    return new_state(load(required_text(path, "the path"), {.mmap = mmap != 0}));
  });
}

wick_error* wick_load_bytes(const void* bytes, int64_t count, wick_state* state) {
  return guard("load_bytes", state, [&] {
    return new_state(load_bytes(checked_list(static_cast<const std::byte*>(bytes), count)));
  });
}

wick_error* wick_read_idx(const char* path, wick_tensor* result) {
  return guard("read_idx", result,
               [&] { return new_tensor(read_idx(required_text(path, "the path"))); });
}
