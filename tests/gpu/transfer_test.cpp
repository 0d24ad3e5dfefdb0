#include "support/property.hpp"
#include "support/sim.hpp"

namespace wick {
namespace {

constexpr Device kCpu = Device::cpu();

TEST(Transfer, AnyLayoutAndDTypeArrivesInBothDirections) {
  for_all([] {
    const Shape shape{pick(1, 4), pick_size(20), pick_size(20)};
    const Shape part{pick_flag() ? 1 : shape[1], shape[2]};
    const std::vector<DType> dtypes{DType::UInt8, DType::Int64, DType::BFloat16, DType::Float32};
    const bool uploads = pick_flag();
    const Tensor values = randint(0, 100, pick_flag() ? part : shape, {.device = kCpu});
    const Tensor from = scrambled(values.to(uploads ? kCpu : test_device(), pick_from(dtypes)));
    const Tensor to = scrambled(zeros(shape, {pick_from(dtypes), uploads ? test_device() : kCpu}));
    require_near(to.copy_(from), Array(values.expand(shape)), 0);
  });
}

TEST(Transfer, KeepsTheStrideOrderAndCarriesGradientsBack) {
  const Tensor x = randn({3, 4}, {.device = kCpu}).t().detach().requires_grad_();
  const Tensor moved = x.to(test_device(), DType::Float64);
  EXPECT_EQ(moved.device(), test_device());
  EXPECT_EQ(moved.strides(), x.strides());
  (moved * moved).sum().backward();
  EXPECT_EQ(x.grad().device(), kCpu);
  EXPECT_THAT(x.grad(), IsNear(2 * x));
}

TEST(Transfer, AnUploadIsDoneWithItsSourceWhenItReturns) {
  // The second size is past that which goes through a pinned block.
  for (const int64_t size : {3, 17 << 20}) {
    for (const bool pinned : {false, true}) {
      Tensor x = ones({size}, {.device = kCpu});
      if (pinned) x = x.pin_memory({test_device()});
      const Tensor moved = x.to(test_device());
      x.zero_();
      EXPECT_THAT(moved[-1], HasValues({1}));
    }
  }
}

TEST(Transfer, PinnedMemoryIsNotReusedWhileACopyNeedsIt) {
  std::vector<Tensor> moved;
  for (const int value : {1, 2, 3}) {
    const Tensor pinned = full({2}, value, {.device = kCpu}).pin_memory({test_device()});
    EXPECT_TRUE(pinned.is_pinned());
    EXPECT_TRUE(pinned.pin_memory({test_device()}).is_same(pinned));
    moved.push_back(pinned.to(test_device(), {.non_blocking = true}));
  }
  const Tensor back = cat(moved).to(kCpu, {.non_blocking = true});
  EXPECT_TRUE(back.is_pinned());
  synchronize(test_device());
  EXPECT_THAT(back, HasValues({1, 1, 2, 2, 3, 3}));
  EXPECT_FAILS(ones({1}).pin_memory(), Device, "pin_memory: only a CPU tensor can be pinned");
}

TEST(Transfer, MixedDevicesAreAnErrorButANumberIsNot) {
  const Tensor there = ones({2, 2});
  const Tensor here = ones({2, 2}, {.device = kCpu});
  const std::string mixed = "the tensors are on different devices: ";
  EXPECT_FAILS(there + here, Device, "add: " + mixed + to_string(test_device()) + " and cpu");
  EXPECT_FAILS(here.add_(there[0][0]), Device, mixed);
  EXPECT_FAILS(matmul(here, there), Device, mixed);
  EXPECT_FAILS(cat({there, here}), Device, mixed);
  EXPECT_FAILS(there.index_select(0, tensor({0}, {.device = kCpu})), Device, mixed);
  EXPECT_THAT(here[0][0] + there, HasValues({2, 2, 2, 2}));
  EXPECT_FAILS(there.to(Device::parse(test_device().is_cuda() ? "cuda:99" : "sim:99")), Device,
               ":99 is not available: the last device is ");
}

TEST(Transfer, BetweenTwoGpusIsInOrderOnBoth) {
  if (test_device().is_cuda() && cuda::device_count() < 2) GTEST_SKIP() << "this needs two GPUs";
  const Device other = test_device().is_cuda() ? Device::cuda(1) : Device::sim(1);
  const Tensor x = arange(6).view({2, 3});
  const Tensor y = zeros({3, 2}, {.device = other}).copy_(x.t());
  x.zero_();
  EXPECT_THAT((y + 1).to(test_device()), HasValues({1, 4, 2, 5, 3, 6}));
  EXPECT_FAILS(x.t() + y, Device, "different devices");
}

using Files = WithFolder;

TEST_F(Files, SaveFromAGpuAndLoadOntoIt) {
  const Tensor x = randn({3, 5}).t();
  save({{"x", x}}, folder / "x.safetensors");
  EXPECT_EQ(load(folder / "x.safetensors").at("x").device(), kCpu);
  const Tensor loaded = load(folder / "x.safetensors", {.device = test_device()}).at("x");
  EXPECT_TRUE(equal(loaded, x));
}

using SimTransfer = SimTest;

TEST_F(SimTransfer, TheHostCannotReadTheDevicesMemory) {
  const Tensor x = ones({1});
  synchronize(test_device());
  EXPECT_DEATH(std::cerr << *x.const_data_ptr<float>(), "");
}

TEST_F(SimTransfer, ADownloadThatIsNotWaitedForHasNotHappened) {
  const Tensor pinned = zeros({1}, {.device = kCpu}).pin_memory({test_device()});
  pinned.copy_(ones({1}), {.non_blocking = true});
  EXPECT_THAT(pinned, HasValues({0}));
  synchronize(test_device());
  EXPECT_THAT(pinned, HasValues({1}));
}

}  // namespace
}  // namespace wick
