// Collectives on GPU memory, through NCCL. The library is loaded on first use, so a program with
// one GPU never needs it. Its few functions are declared here, so the build does not need it
// either: their signatures are stable across NCCL 2.
#include <dlfcn.h>

#include <array>

#include "base/fail.hpp"
#include "status.hpp"
#include "table/gpu.hpp"

namespace wick::gpu::cuda {
namespace {

using kernel::Combination;

constexpr const char* kLibrary = "libnccl.so.2";

struct UniqueId {
  std::array<std::byte, 128> bytes;
};

int code_of(DType dtype) {
  switch (dtype) {
    case DType::UInt8: return 1;
    case DType::Int32: return 2;
    case DType::Int64: return 4;
    case DType::Float32: return 7;
    default: return 8;
  }
}

int code_of(Combination how) {
  switch (how) {
    case Combination::Sum: return 0;
    case Combination::Product: return 1;
    case Combination::Max: return 2;
    default: return 3;
  }
}

void* open_nccl() { return dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE); }

class Nccl final : public kernel::Transport {
 public:
  explicit Nccl(const kernel::GpuTeam& team)
      : library_(open_nccl()),
        device_(team.device),
        stream_(static_cast<cudaStream_t>(team.stream)) {
    use(device_);
    UniqueId id{};
    if (team.rank == 0) call("ncclGetUniqueId", &id);
    team.share(id.bytes);
    call("ncclCommInitRank", &team_, team.size, id, team.rank);
  }
  ~Nccl() override { function<int(void*)>("ncclCommDestroy")(team_); }

  void all_reduce(void* data, int64_t count, DType dtype, Combination how) override {
    run("ncclAllReduce", data, data, count, code_of(dtype), code_of(how));
  }
  void reduce_scatter(void* to, const void* from, int64_t count, DType dtype,
                      Combination how) override {
    run("ncclReduceScatter", from, to, count, code_of(dtype), code_of(how));
  }
  void broadcast(void* data, int64_t bytes, int root) override {
    run("ncclBroadcast", data, data, bytes, code_of(DType::UInt8), root);
  }
  void all_gather(void* to, const void* from, int64_t bytes) override {
    run("ncclAllGather", from, to, bytes, code_of(DType::UInt8));
  }

 private:
  template <class Function>
  [[nodiscard]] Function* function(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(library_, name));
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (const int status = function<int(Arguments...)>(name)(arguments...); status != 0) {
      fail(ErrorKind::Io, "{} has failed: {}", name,
           function<const char*(int)>("ncclGetErrorString")(status));
    }
  }

  template <class... Settings>
  void run(const char* name, const void* from, void* to, std::size_t count,
           Settings... settings) const {
    use(device_);
    call(name, from, to, count, settings..., team_, stream_);
    check(cudaStreamSynchronize(stream_), name);
  }

  void* library_;
  int device_;
  cudaStream_t stream_;
  void* team_ = nullptr;
};

}  // namespace
}  // namespace wick::gpu::cuda

namespace wick::gpu {

void check_transport() {
  if (cuda::open_nccl() == nullptr)
    throw Error(ErrorKind::Device, text("NCCL does not load: {}", dlerror()));
}

std::unique_ptr<kernel::Transport> open_transport(const kernel::GpuTeam& team) {
  return std::make_unique<cuda::Nccl>(team);
}

}  // namespace wick::gpu
