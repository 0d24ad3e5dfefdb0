// What a GPU's plug-in defines, for gpu.cpp to export through the C table.
#pragma once

#include <memory>

#include "kernel/plugin.hpp"
#include "kernel/transport.hpp"

namespace wick::gpu {

/// Throws if no device can be used. The result lasts as long as the process.
kernel::Accelerator* open_accelerator(const kernel::Host& host);

/// Throws if the transport is unavailable, without waiting for any other rank.
void check_transport();
std::unique_ptr<kernel::Transport> open_transport(const kernel::GpuTeam& team);

}  // namespace wick::gpu
