// Requests to stop, such as Ctrl-C.
#pragma once

namespace wick::cli {

/// From now on the first request is only noted. A second one ends the process at once.
void catch_interrupts();

/// The signal that has been noted, or 0.
int pending_interrupt();

}  // namespace wick::cli
