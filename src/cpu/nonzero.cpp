// The coordinates of a mask's true elements, by stream compaction: each block is counted, a prefix
// sum gives its place in the result, and it is then listed there.
#include <algorithm>
#include <numeric>
#include <vector>

#include "cpu/families.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {
namespace {

constexpr int64_t kMaskBlock = 2048;

/// Turns flat positions, which must ascend, into coordinates. Most steps stay within one row, and
/// so need no division.
class Unraveller {
 public:
  explicit Unraveller(Sizes sizes) : sizes_(sizes), row_(Shape::filled(std::ssize(sizes), 0)) {}

  void write(int64_t* coordinates, int64_t position) {
    const int64_t last = std::ssize(sizes_) - 1;
    if (position - row_start_ >= sizes_[last]) {
      int64_t rest = position / sizes_[last];
      row_start_ = rest * sizes_[last];
      for (int64_t dim = last; dim-- > 0; rest /= sizes_[dim]) row_[dim] = rest % sizes_[dim];
    }
    for (int64_t dim = 0; dim < last; ++dim) coordinates[dim] = row_[dim];
    coordinates[last] = position - row_start_;
  }

 private:
  Sizes sizes_;
  Shape row_;
  int64_t row_start_ = 0;
};

/// Lists the places of a block's true elements without a branch, and returns how many there are.
int64_t list_true(std::uint16_t* places, std::span<const std::uint8_t> block) {
  int64_t count = 0;
  for (std::uint16_t i = 0; const std::uint8_t element : block) {
    places[count] = i++;
    count += element != 0 ? 1 : 0;
  }
  return count;
}

}  // namespace

void run(const kernel::NonZero& /*nonzero*/, const Operands& operands) {
  const View& mask = operands.in();
  const View& positions = operands.out();
  const int64_t blocks = ceil_div(mask.count, kMaskBlock);
  const auto block_at = [&](int64_t block) {
    const int64_t first = block * kMaskBlock;
    return std::span(mask.as<const std::uint8_t>() + first,
                     std::min(kMaskBlock, mask.count - first));
  };
  std::vector<int64_t> starts(blocks + 1);
  parallel_for(blocks, grain_for(kMaskBlock / 4), [&](int64_t begin, int64_t end) {
    for (int64_t block = begin; block < end; ++block) {
      std::uint16_t count = 0;
      for (const std::uint8_t element : block_at(block)) count += element != 0 ? 1 : 0;
      starts[block + 1] = count;
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const int64_t rank = positions.sizes[1];
  parallel_for(blocks, grain_for(kMaskBlock), [&](int64_t begin, int64_t end) {
    Unraveller unraveller(mask.sizes);
    std::array<std::uint16_t, kMaskBlock> found;
    for (int64_t block = begin; block < end; ++block) {
      if (starts[block] == starts[block + 1]) continue;
      // Another thread may have written to the mask since the op counted it.
      const int64_t count =
          std::min(list_true(found.data(), block_at(block)), positions.sizes[0] - starts[block]);
      if (count <= 0) continue;
      int64_t* to = positions.as<int64_t>() + starts[block] * rank;
      const int64_t first = block * kMaskBlock;
      if (rank == 1) {
        for (int64_t i = 0; i < count; ++i) to[i] = first + found[i];
      } else {
        for (int64_t i = 0; i < count; ++i) unraveller.write(to + i * rank, first + found[i]);
      }
    }
  });
}

}  // namespace wick::cpu
