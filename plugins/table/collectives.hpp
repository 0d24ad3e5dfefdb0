// Exports a `kernel::Transport` through the C table. A handle is a `kernel::Transport*`.
#pragma once

#include "kernel/plugin_errors.hpp"
#include "kernel/transport.hpp"

namespace wick::table {

inline kernel::Transport& transport_at(void* self) {
  return *static_cast<kernel::Transport*>(self);
}

inline void all_reduce(void* self, void* data, int64_t count, int dtype, int how,
                       wick_plugin_error* error) {
  kernel::reporting_to(error, [&] {
    transport_at(self).all_reduce(data, count, static_cast<DType>(dtype),
                                  static_cast<kernel::Combination>(how));
  });
}

inline void reduce_scatter(void* self, void* to, const void* from, int64_t count, int dtype,
                           int how, wick_plugin_error* error) {
  kernel::reporting_to(error, [&] {
    transport_at(self).reduce_scatter(to, from, count, static_cast<DType>(dtype),
                                      static_cast<kernel::Combination>(how));
  });
}

inline void broadcast(void* self, void* data, int64_t bytes, int root, wick_plugin_error* error) {
  kernel::reporting_to(error, [&] { transport_at(self).broadcast(data, bytes, root); });
}

inline void all_gather(void* self, void* to, const void* from, int64_t bytes,
                       wick_plugin_error* error) {
  kernel::reporting_to(error, [&] { transport_at(self).all_gather(to, from, bytes); });
}

inline void free_transport(void* self) { delete &transport_at(self); }

constexpr wick_plugin_collectives kCollectives{.all_reduce = all_reduce,
                                               .reduce_scatter = reduce_scatter,
                                               .broadcast = broadcast,
                                               .all_gather = all_gather,
                                               .free_transport = free_transport};

}  // namespace wick::table
