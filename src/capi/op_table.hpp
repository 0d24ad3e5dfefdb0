// The table of ops that every call from C or Go goes through. tools/opgen writes its rows.
#pragma once

#include "capi/arguments.hpp"
#include "capi/scopes.hpp"

namespace wick::capi {

/// What an op returned, with its tensors as new handles.
struct Results {
  void set(Tensor tensor) {
    value = wick_value_of(WICK_VALUE_TENSOR, static_cast<int64_t>(new_tensor(std::move(tensor))));
  }
  void set_none() { value = {}; }
  void set(bool truth) { value = wick_value_of(WICK_VALUE_BOOL, truth ? 1 : 0); }
  void set(const std::vector<Tensor>& tensors);

  /// The result is written directly to the caller's value, because copying a struct that was just
  /// filled stalls the CPU.
  wick_value& value;
};

struct OpEntry {
  wick_op_info info;
  void (*call)(const Arguments& arguments, Results& results);
};

constexpr wick_op_info op_info(const char* name, const char* doc, const char* kind,
                               const char* result_type, Parameters parameters) {
  return {sizeof(wick_op_info), name, doc, kind, result_type, std::ssize(parameters),
          parameters.data()};
}

std::span<const OpEntry> op_table();

}  // namespace wick::capi
