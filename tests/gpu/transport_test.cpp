// NCCL takes one rank for each card, so one card can only try it in a world of one.
#include "kernel/transport.hpp"
#include "base/os/library.hpp"
#include "io/bytes.hpp"
#include "support/testing.hpp"
#include "tensor/plugins.hpp"

namespace wick {
namespace {

TEST(GpuTransport, EachCollectiveGivesOneRankItsOwnValues) {
  if (!test_device().is_cuda()) GTEST_SKIP() << "only CUDA has a transport of its own";
  std::string reason;
  void* plugin = open_plugin_file("libwick_cuda.so", reason);
  reinterpret_cast<kernel::CheckGpuTransport>(
      os::find_symbol(plugin, kernel::kCheckGpuTransportSymbol))(reason);
  if (!reason.empty()) GTEST_SKIP() << reason;
  std::unique_ptr<kernel::Transport> transport;
  reinterpret_cast<kernel::OpenGpuTransport>(os::find_symbol(plugin, kernel::kGpuTransportSymbol))(
      {0, 1, test_device().index(), Stream(test_device()).native_handle(), [](auto /*id*/) {}},
      transport);

  for (const DType dtype : {DType::Int32, DType::Int64, DType::Float32, DType::Float64}) {
    const Tensor x = tensor({3, 1, 2}).to(dtype);
    // One element more shows a count or a width that is too large.
    const Tensor gathered = zeros({4}, {dtype});
    const Tensor scattered = zeros({4}, {dtype});
    synchronize(test_device());
    transport->all_reduce(bytes_of(x).data(), 3, dtype, kernel::Combination::Max);
    transport->broadcast(bytes_of(x).data(), x.nbytes(), 0);
    transport->all_gather(bytes_of(gathered).data(), bytes_of(x).data(), x.nbytes());
    transport->reduce_scatter(bytes_of(scattered).data(), bytes_of(x).data(), 3, dtype,
                              kernel::Combination::Sum);
    EXPECT_THAT(gathered, HasValues({3, 1, 2, 0}));
    EXPECT_THAT(scattered, HasValues({3, 1, 2, 0}));
  }
}

}  // namespace
}  // namespace wick
