// Keeps exceptions and null pointers from crossing the C boundary.
#pragma once

#include <wick/wick.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "base/fail.hpp"
#include "base/sizes.hpp"
#include "base/thread_state.hpp"
#include "tensor/uses.hpp"

namespace wick::capi {

/// Converts the exception that is being handled to a `wick_error`.
wick_error* current_error() noexcept;

/// Throws the error that a callback returned, if any, and frees it.
void throw_if_error(wick_error* error);

/// Runs the body of a C function, and returns any exception as an error. Ops in the body report
/// errors under their own names, which suits a function that runs callbacks.
template <class Body>
wick_error* guard(const Body& body) noexcept {
  const UseScope uses;
  try {
    body();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

/// Runs the body of a C function, and labels its errors with the name `op`.
template <class Body>
wick_error* guard(const char* op, const Body& body) noexcept {
  // An `Op` would make the profiler record every C call, even each handle that is freed.
  const Override name(thread_state().op, thread_state().op != nullptr ? thread_state().op : op);
  return guard(body);
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(ErrorKind::Value, "{} is a null pointer", name);
  return *pointer;
}

inline std::string_view required_text(const char* text, const char* name) {
  return &required(text, name);
}

/// Runs the body of a C function that has one output. The output pointer is checked first, so a
/// null one has no side effects and leaks no handle. If `op` is null, errors keep their own ops'
/// names.
template <class T, class Body>
wick_error* guard(const char* op, T* output, const Body& body) noexcept {
  return guard(op, [&] {
    T& place = required(output, "the output");
    place = body();
  });
}

template <class T>
std::span<const T> checked_list(const T* items, int64_t count) {
  if (count < 0 || (count > 0 && items == nullptr)) {
    fail(ErrorKind::Value, "a list has {} items at {}", count, static_cast<const void*>(items));
  }
  return {items, static_cast<std::size_t>(count)};
}

template <class List>
auto items_of(const List& list) {
  return checked_list(list.items, list.count);
}

void check_struct_size(std::size_t given, std::size_t known);

/// Copies the caller's struct over `defaults`. A caller built against an older header passes a
/// shorter struct, so the newer members keep their defaults.
template <class Struct>
Struct with_defaults(const Struct* given, Struct defaults = {}) {
  if (given == nullptr) return defaults;
  check_struct_size(given->size, sizeof(Struct));
  std::memcpy(&defaults, given, given->size);
  return defaults;
}

/// Fills only the first `out.size` bytes, since an older caller's struct may be shorter.
template <class Struct>
void fill_known(Struct& out, Struct& values) {
  check_struct_size(out.size, sizeof(Struct));
  values.size = out.size;
  std::memcpy(&out, &values, out.size);
}

/// Allocates memory that the caller frees with `wick_buffer_free`.
void* new_buffer(std::size_t bytes);
const char* new_text(std::string_view text);

constexpr bool is_dtype_code(wick_dtype code) {
  return (code >= 0 && code <= WICK_BOOL) || code == WICK_BFLOAT16 ||
         (code >= WICK_UINT16 && code <= WICK_UINT64);
}

DType dtype_from(wick_dtype code);
Device device_from(wick_device code);

inline wick_device code_of(Device device) {
  if (device.is_cpu()) return WICK_CPU;
  return device.is_cuda() ? device.index() : WICK_SIM - int64_t{device.index()};
}

}  // namespace wick::capi
