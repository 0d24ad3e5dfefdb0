// Capture and replay of a CUDA graph.
#pragma once

#include "gpu/gpu.hpp"

namespace wick::gpu {

/// Each capture has its own stream. Other threads are then unaffected, and the allocator can
/// reserve that stream's blocks for as long as the graph holds their addresses.
class Recording final : public kernel::Recording {
 public:
  explicit Recording(Gpu& gpu);
  ~Recording() override;

  void set_paused(bool paused) noexcept override;
  void finish() override;
  void replay() override;

 private:
  void close();

  Gpu& gpu_;
  Stream previous_;
  Stream stream_;
  bool open_ = false;
  void* graph_ = nullptr;
};

}  // namespace wick::gpu
