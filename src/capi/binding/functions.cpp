#include "capi/binding/functions.hpp"

#include <array>

#include "base/os/resident.hpp"
#include "capi/handles.hpp"

void wick_go_free(wick_handle handle) { wick::capi::erase_if_live(handle); }

wick_error* wick_go_call_op(int64_t number, wick_values arguments, int64_t* kind, int64_t* integer,
                            wick_tensors* tensors) {
  wick_value result = {};
  wick_error* error = wick_call_number(number, arguments, &result);
  *kind = result.kind;
  *integer = result.integer;
  if (result.kind == WICK_VALUE_TENSORS)
    *tensors = {static_cast<const wick_tensor*>(result.items), result.integer};
  return error;
}

wick_error* wick_go_call_on_tensors(int64_t number, wick_tensor first, wick_tensor second,
                                    wick_tensor* result) {
  const std::array values{wick_value_of(WICK_VALUE_TENSOR, static_cast<int64_t>(first)),
                          wick_value_of(WICK_VALUE_TENSOR, static_cast<int64_t>(second))};
  wick_value made;
  made.integer = 0;
  wick_error* error = wick_call_number(number, {values.data(), second != 0 ? 2 : 1}, &made);
  *result = made.integer;
  return error;
}

int64_t wick_go_resident_bytes() { return wick::os::resident_bytes(); }

void wick_go_trim_heap() { wick::os::trim_heap(); }
