// NCCL takes one rank for each card, so one card can only try it in a world of one.
#include "distributed/plugin_transport.hpp"
#include "io/bytes.hpp"
#include "support/testing.hpp"
#include "tensor/plugins.hpp"

namespace wick {
namespace {

class GpuTransport : public testing::Test {
 protected:
  void SetUp() override {
    if (test_device().is_cpu()) GTEST_SKIP() << "only a GPU has a transport of its own";
    const std::string reason = distributed::why_unavailable(table());
    if (!reason.empty()) GTEST_SKIP() << reason;
  }

  static const wick_plugin_gpu_transport& table() {
    return *plugin_for(test_device().type()).table->gpu_transport;
  }

  static auto join(const std::function<void(std::span<std::byte>)>& share) {
    return distributed::join_gpu_team(
        table(), {0, 1, test_device().index(), Stream(test_device()).native_handle(), share});
  }
};

TEST_F(GpuTransport, AnErrorInTheLibrarysCallbackCrossesThePluginAndComesBack) {
  EXPECT_FAILS(join([](auto /*id*/) { throw Error(ErrorKind::Io, "rank 1 has gone"); }), Io,
               "rank 1 has gone");
  EXPECT_THROW(join([](auto /*id*/) { throw std::bad_alloc(); }), std::bad_alloc);
}

TEST_F(GpuTransport, EachCollectiveGivesOneRankItsOwnValues) {
  const auto transport = join([](auto /*id*/) {});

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
