// Scratch memory for one op. It is freed as soon as the kernels are queued, which is safe because
// only later work on the same stream can reuse it.
#include "gpu/queue.hpp"

#include "gpu/gpu.hpp"

namespace wick::gpu {

Queue::Queue(Gpu& gpu) : gpu_(gpu), stream_(gpu.current_stream()) {}

Queue::~Queue() {
  for (void* memory : scratch_) gpu_.allocator().release(memory);
}

bool Queue::is_captured() const { return gpu_.is_capturing(); }

Faults Queue::faults() const {
  const char* op = host().running_op();
  return {gpu_.fault_note(), op != nullptr ? op : "a kernel"};
}

void* Queue::scratch_bytes(int64_t bytes) {
  scratch_.reserve(scratch_.size() + 1);
  return scratch_.emplace_back(gpu_.allocate(bytes));
}

void Queue::note_uses(const kernel::Operands& operands) {
  for (const std::span views : {operands.outputs, operands.inputs}) {
    for (const kernel::View& view : views) {
      if (view.count > 0 && !view.on_host) gpu_.note_use(view.data);
    }
  }
  for (const void* memory : scratch_) driver::inspect(stream_, memory);
}

}  // namespace wick::gpu
