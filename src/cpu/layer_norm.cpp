// Layer norm and RMS norm, forward and backward. Threads split the rows, and
// simd/layer_norm-inl.hpp computes each one. The gradients of the weight and the bias are summed
// within fixed blocks of rows and then across the blocks, so the thread count changes no result.
#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {
namespace {

/// The rows that share one partial sum of the parameters' gradients. The partial sums then take a
/// sixteenth of the input's size.
constexpr int64_t kBlockRows = 32;

/// Sums each column of a contiguous matrix into `sums`.
template <class T>
void add_up(const View& sums, T* matrix, int64_t rows) {
  const std::array<int64_t, 2> sizes{rows, sums.count};
  const std::array<int64_t, 2> row{1, sums.count};
  const std::array<int64_t, 2> strides{sums.count, 1};
  const View from{.data = reinterpret_cast<std::byte*>(matrix),
                  .sizes = sizes,
                  .strides = strides,
                  .count = rows * sums.count,
                  .dtype = sums.dtype,
                  .contiguous = true,
                  .present = true};
  const View to{.data = sums.data,
                .sizes = row,
                .strides = strides,
                .count = sums.count,
                .dtype = sums.dtype,
                .contiguous = true,
                .present = true};
  run(kernel::Reduce{.kind = kernel::Reduce::Kind::Sum, .axis = 0}, {{&to, 1}, {&from, 1}});
}

}  // namespace

// The operands are y, mean?, invstd? <- x, weight?, bias?.
void run(const kernel::LayerNorm& norm, const Operands& operands) {
  const View& x = operands.in();
  const int64_t length = x.sizes.back();
  visit_float(x.dtype, [&]<class T>(T) {
    const RowNorm<T> form{operands.in(1).as<T>(), operands.in(2).as<T>(), length, norm.centred};
    parallel_for(x.count / length, grain_for(2 * length), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const RowMoments<T> moments = routines<T>().layer_norm(
            operands.out().as<T>() + row * length, x.as<T>() + row * length, form, norm.eps);
        if (!operands.out(1).present) continue;
        operands.out(1).as<T>()[row] = moments.mean;
        operands.out(2).as<T>()[row] = moments.invstd;
      }
    });
  });
}

// The operands are dx, dweight?, dbias? <- x, weight?, mean, invstd, dy.
void run(const kernel::LayerNormGrad& norm, const Operands& operands) {
  const View& x = operands.in();
  const int64_t length = x.sizes.back();
  const int64_t rows = x.count / length;
  const bool for_parameters = operands.out(1).present;
  const int64_t block_rows = for_parameters ? kBlockRows : 1;
  const int64_t blocks = ceil_div(rows, block_rows);
  visit_float(x.dtype, [&]<class T>(T) {
    const RowNorm<T> form{operands.in(1).as<T>(), nullptr, length, norm.centred};
    const Buffer<T> partials(for_parameters ? 2 * blocks * length : 0);
    parallel_for(blocks, grain_for(3 * block_rows * length), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin * block_rows; row < std::min(end * block_rows, rows); ++row) {
        T* dweight = for_parameters ? partials.data() + row / block_rows * length : nullptr;
        T* dbias = for_parameters ? dweight + blocks * length : nullptr;
        if (for_parameters && row % block_rows == 0) {
          for (T* sums : {dweight, dbias}) std::fill_n(sums, length, T(0));
        }
        const int64_t at = row * length;
        routines<T>().layer_norm_grad(operands.out().as<T>() + at, dweight, dbias,
                                      operands.in(4).as<T>() + at, x.as<T>() + at, form,
                                      {operands.in(2).as<T>()[row], operands.in(3).as<T>()[row]});
      }
    });
    if (!for_parameters) return;
    add_up(operands.out(1), partials.data(), blocks);
    add_up(operands.out(2), partials.data() + blocks * length, blocks);
  });
}

}  // namespace wick::cpu
