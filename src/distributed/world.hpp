#pragma once

namespace wick::distributed {

/// The cores of this host that the job may use, but that its launcher has given to no rank.
int idle_cores();

}  // namespace wick::distributed
