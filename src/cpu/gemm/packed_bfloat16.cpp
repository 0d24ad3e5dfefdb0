// Interleaves bfloat16 matrices into pairs along K, for the `vdpbf16ps` micro-kernel.
#include "cpu/gemm/packed_bfloat16.hpp"

#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {
namespace {

/// Zips two rows into pairs. If K is odd, `second` is null for the last row, which is paired with
/// zeros.
void interleave(std::uint32_t* __restrict pairs, const std::uint16_t* first,
                const std::uint16_t* second, int64_t count, int64_t step) {
  if (second == nullptr) {
    for (int64_t i = 0; i < count; ++i) pairs[i] = first[i * step];
  } else if (step == 1) {
    for (int64_t i = 0; i < count; ++i) pairs[i] = first[i] | std::uint32_t{second[i]} << 16U;
  } else {
    for (int64_t i = 0; i < count; ++i)
      pairs[i] = first[i * step] | std::uint32_t{second[i * step]} << 16U;
  }
}

}  // namespace

bool uses_packed_bfloat16(const kernel::Operands& operands) {
  const kernel::View& a = operands.in(0);
  // A product with few rows is bound by memory, so it takes the GEMV path, which copies no weights.
  return a.dtype == DType::BFloat16 && operands.in(1).dtype == DType::BFloat16 &&
         a.sizes.end()[-2] > kMaxGemvRows && a.count > 0 &&
         target().bfloat16_micro_kernels[0][0] != nullptr;
}

PackedBFloat16::PackedBFloat16(const kernel::View& matrices, int64_t depth)
    : sizes_(matrices.sizes), strides_(matrices.strides), view_(matrices) {
  const int64_t along = std::ssize(sizes_) + depth;
  bool in_place = sizes_[along] % 2 == 0 && strides_[along] == 1 &&
                  reinterpret_cast<std::uintptr_t>(matrices.data) % sizeof(float) == 0;
  for (int64_t dim = 0; dim < std::ssize(sizes_); ++dim) {
    if (dim == along) continue;
    in_place = in_place && strides_[dim] % 2 == 0;
    strides_[dim] /= 2;
  }
  sizes_[along] = ceil_div(sizes_[along], 2);
  view_.count = sizes_.numel();
  if (!in_place) copy(matrices, along);
  view_.sizes = sizes_;
  view_.strides = strides_;
  view_.dtype = DType::Float32;
  view_.contiguous = false;
}

void PackedBFloat16::copy(const kernel::View& matrices, int64_t along) {
  const int64_t batch_dims = std::ssize(sizes_) - 2;
  const int64_t across = along == batch_dims ? along + 1 : batch_dims;
  const int64_t rows = sizes_[along];
  const int64_t columns = sizes_[across];
  strides_ = contiguous_strides(sizes_);
  strides_[along] = columns;
  strides_[across] = 1;
  std::uint32_t* pairs = copy_.emplace(view_.count).data();
  view_.data = reinterpret_cast<std::byte*>(pairs);
  view_.log = nullptr;
  parallel_for(view_.count / columns, grain_for(columns), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t depth = row % rows * 2;
      const std::uint16_t* first = matrices.as<std::uint16_t>() + depth * matrices.strides[along];
      for (int64_t dim = batch_dims - 1, batch = row / rows; dim >= 0; batch /= sizes_[dim--])
        first += batch % sizes_[dim] * matrices.strides[dim];
      const bool has_second = depth + 1 < matrices.sizes[along];
      interleave(pairs + row * columns, first,
                 has_second ? first + matrices.strides[along] : nullptr, columns,
                 matrices.strides[across]);
    }
  });
}

}  // namespace wick::cpu
