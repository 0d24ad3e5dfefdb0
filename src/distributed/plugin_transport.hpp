// Presents the C tables of plug-ins as a `kernel::Network` and a `kernel::Transport`.
#pragma once

#include <memory>
#include <string>

#include "kernel/transport.hpp"

namespace wick::distributed {

std::unique_ptr<kernel::Network> join_network(const wick_plugin_network& table);

/// Gives "" if the transport is available.
std::string why_unavailable(const wick_plugin_gpu_transport& table);
std::unique_ptr<kernel::Transport> join_gpu_team(const wick_plugin_gpu_transport& table,
                                                 const kernel::GpuTeam& team);

}  // namespace wick::distributed
