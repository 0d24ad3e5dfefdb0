#include <wick/wick.h>

/* Go lays a call's values out in one array of plain words: the arguments, then the items of their
 * lists, which hold a position where C wants a pointer. So cgo has no pointer to check. */
static inline wick_values resolve(int64_t* words, int64_t count, int64_t total) {
  wick_value* values = (wick_value*)words;
  for (int64_t i = 0; i < total; ++i) {
    if (values[i].kind == WICK_VALUE_LIST || values[i].kind == WICK_VALUE_SLICE) {
      values[i].items = values + (uintptr_t)values[i].items;
    }
  }
  wick_values arguments = {values, count};
  return arguments;
}
