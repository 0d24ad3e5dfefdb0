#pragma once

#include "gpu/gpu.hpp"

namespace wick::gpu {

/// A capture has a stream of its own. So other threads go on as before, and the allocator keeps
/// that stream's blocks apart for as long as the graph has their addresses.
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
