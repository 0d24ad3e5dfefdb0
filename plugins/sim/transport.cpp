// A stand-in for NCCL in a world of one rank, so that tests reach a GPU's transport without a GPU.
// Ranks that train on the simulated GPU use MPI instead.
#include <array>

#include "base/fail.hpp"
#include "gpu/driver.hpp"
#include "table/gpu.hpp"

namespace wick::gpu {
namespace {

class LoneTransport final : public kernel::Transport {
 public:
  explicit LoneTransport(Stream stream) : stream_(stream) {}

  void all_reduce(void* /*data*/, int64_t /*count*/, DType /*dtype*/,
                  kernel::Combination /*how*/) override {}
  void reduce_scatter(void* to, const void* from, int64_t count, DType dtype,
                      kernel::Combination /*how*/) override {
    all_gather(to, from, count * element_size(dtype));
  }
  void broadcast(void* /*data*/, int64_t /*bytes*/, int /*root*/) override {}
  void all_gather(void* to, const void* from, int64_t bytes) override {
    driver::copy(stream_, to, from, bytes);
    driver::synchronize(stream_);
  }

 private:
  Stream stream_;
};

}  // namespace

void check_transport() {}

std::unique_ptr<kernel::Transport> open_transport(const kernel::GpuTeam& team) {
  if (team.size != 1)
    fail(ErrorKind::Device, "the simulated transport takes one rank, not {}", team.size);
  // NCCL shares an id of this size as it starts.
  std::array<std::byte, 128> id{};
  team.share(id);
  return std::make_unique<LoneTransport>(Stream{team.device, team.stream});
}

}  // namespace wick::gpu
