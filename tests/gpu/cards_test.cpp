// What depends on the card, or on who else uses it.
#include <wick/wick.h>

#include <thread>

#include "capi/dlpack.hpp"
#include "capi/scopes.hpp"
#include "support/sim.hpp"

namespace wick {
namespace {

using SimCard = SimTest;

TEST_F(SimCard, AT4RefusesOnlyBFloat16Convolutions) {
  controls.capability = 75;
  const auto convolve = [](DType dtype) {
    return conv2d(ones({1, 1, 2, 2}, {dtype}), ones({1, 1, 2, 2}, {dtype}));
  };
  EXPECT_FAILS(convolve(DType::BFloat16), DType,
               "a bfloat16 convolution needs a GPU of compute capability 8.0 or later, but the "
               "Simulated GPU has 7.5: use float16 or float32");
  EXPECT_THAT(convolve(DType::Float16), HasValues({4}));
  EXPECT_THAT(convolve(DType::Float32), HasValues({4}));
  const Tensor row = ones({3}, {DType::BFloat16});
  EXPECT_THAT(linear(row, row.view({1, 3})), HasValues({3}));
}

TEST_F(SimCard, PinnedMemoryComesThroughTheTensorsOwnDevice) {
  const Tensor here = ones({4}, {.device = Device::cpu()});
  for (const int index : {1, 0}) {
    const Device gpu = Device::sim(index);
    const Tensor there = here.to(gpu);
    const std::vector<std::function<void()>> uses{
        [&] { (void)here.pin_memory({gpu}); }, [&] { (void)here.to(gpu); },
        [&] { there.copy_(here); }, [&] { (void)there.to(Device::cpu(), {.non_blocking = true}); }};
    for (const std::function<void()>& use : uses) {
      empty_cache(gpu);
      controls.pinned_through = -1;
      // A new thread has chosen no device.
      std::thread(use).join();
      EXPECT_EQ(controls.pinned_through, index);
    }
  }
}

/// Exports a tensor of twos through DLPack, to a consumer that queues a read on its own stream.
class SimExport : public SimTest {
 protected:
  static constexpr int64_t kCount = 3000;

  dlpack::Versioned* export_to_reader() {
    const wick_tensor handle = capi::new_tensor(full({kCount}, 2.0));
    void* managed = nullptr;
    EXPECT_EQ(wick_to_dlpack(handle, &managed), nullptr);
    EXPECT_EQ(wick_free(handle), nullptr);
    auto* exported = static_cast<dlpack::Versioned*>(managed);
    address = exported->array.data;
    controls.copy_on_foreign_stream(test_device().index(), &seen, address, sizeof seen);
    return exported;
  }

  void expect_reuse_only_after_the_read() {
    const Tensor next = full({kCount}, 7.0);
    EXPECT_THAT(next[0], HasValues({7}));
    EXPECT_EQ(next.const_data_ptr<float>(), address);
    EXPECT_EQ(seen, 2);
  }

  void* address = nullptr;
  float seen = 0;
};

TEST_F(SimExport, ItsMemoryIsReusedOnlyAfterTheConsumersWork) {
  dlpack::Versioned* exported = export_to_reader();
  exported->deleter(exported);
  expect_reuse_only_after_the_read();
}

TEST_F(SimExport, DuringACaptureTheWaitIsPutOff) {
  dlpack::Versioned* exported = export_to_reader();
  const Graph graph(test_device(), [&] {
    std::thread([&] {
      exported->deleter(exported);
      EXPECT_NE(empty({kCount}, {.device = test_device()}).const_data_ptr<float>(), address);
    }).join();
  });
  // Two blocks of this size are free now, and the consumer's is the older.
  const Tensor newer = empty({kCount});
  expect_reuse_only_after_the_read();
}

}  // namespace
}  // namespace wick
