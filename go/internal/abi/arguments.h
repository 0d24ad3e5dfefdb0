#include <wick/wick.h>

/* The kind of a value that says how many of those after it hold a string's bytes. */
enum { RAW_VALUES = -1 };

/* Go lays a call's values out in one array of plain words: the arguments, then the items of their
 * lists, which hold a position where C wants a pointer. So cgo has no pointer to check. */
static inline wick_values resolve(int64_t* words, int64_t count, int64_t total) {
  wick_value* values = (wick_value*)words;
  for (int64_t i = 0; i < total; ++i) {
    const int64_t kind = values[i].kind;
    if (kind == WICK_VALUE_LIST || kind == WICK_VALUE_SLICE || kind == WICK_VALUE_TEXT) {
      values[i].items = values + (uintptr_t)values[i].items;
    } else if (kind == RAW_VALUES) {
      i += values[i].integer;
    }
  }
  wick_values arguments = {values, count};
  return arguments;
}
