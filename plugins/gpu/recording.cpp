// The life of a CUDA graph: stream capture, replay, and the return of its memory to the allocator.
#include "gpu/recording.hpp"

namespace wick::gpu {

Recording::Recording(Gpu& gpu)
    : gpu_(gpu), previous_(gpu.current_stream()), stream_(driver::new_stream(previous_.device)) {
  Allocator::capture_begins();
  try {
    driver::begin_capture(stream_);
  } catch (...) {
    Allocator::capture_ends();
    driver::discard(stream_);
    throw;
  }
  open_ = true;
  set_paused(false);
}

Recording::~Recording() {
  try {
    if (open_) close();
    gpu_.drain();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // Either the captured code is already throwing, or the next call on the device will fail too.
  }
  if (graph_ != nullptr) driver::discard_graph(stream_.device, graph_);
  gpu_.allocator().hand_over(stream_, previous_);
  driver::discard(stream_);
}

void Recording::set_paused(bool paused) noexcept {
  gpu_.use_stream(paused ? previous_ : stream_, !paused);
}

void Recording::close() {
  struct Ends {
    ~Ends() { Allocator::capture_ends(); }
  } const at_exit;
  open_ = false;
  set_paused(true);
  graph_ = driver::end_capture(stream_);
}

void Recording::finish() {
  close();
  // This waits for any work that was queued during pauses, so that any stream can replay the graph.
  gpu_.drain();
}

void Recording::replay() { driver::launch_graph(gpu_.current_stream(), graph_); }

}  // namespace wick::gpu
