#pragma once

#include <wick/wick.h>

#include <cstdint>

namespace wick::capi::binding {

/// The id that Go gave a callback, or 0 if the callback is not Go's.
std::uint64_t go_id_of(const wick_callback& callback);

}  // namespace wick::capi::binding
