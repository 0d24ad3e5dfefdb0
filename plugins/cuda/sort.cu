// A stable sort of key-value pairs, by CUB's device-wide radix sort.
#include <cub/device/device_radix_sort.cuh>

#include "cuda/status.hpp"
#include "gpu/queue.hpp"

namespace wick::gpu::driver {

void sort(Queue& queue, const Pairs& to, const Pairs& from, int64_t count, int bits) {
  cuda::use(queue.stream().device);
  std::size_t bytes = 0;
  const auto call = [&](void* room) {
    cuda::check(
        cub::DeviceRadixSort::SortPairs(room, bytes, from.keys, to.keys, from.values, to.values,
                                        count, 0, bits, cuda::handle_of(queue.stream())),
        "a sort");
  };
  // Given no workspace, CUB only reports how many bytes it needs.
  call(nullptr);
  call(queue.scratch(static_cast<int64_t>(bytes)));
}

}  // namespace wick::gpu::driver
