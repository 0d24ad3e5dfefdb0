// The simulated GPU's streams: queues of work that run only when something waits for them.
#pragma once

#include <functional>

#include "gpu/driver.hpp"

namespace wick::sim {

constexpr int kDevices = 2;

/// `work` runs at a later synchronisation, or at each replay of the graph that is being captured.
/// Only inside it can device memory be touched.
void enqueue(gpu::Stream stream, std::function<void()> work);

}  // namespace wick::sim
