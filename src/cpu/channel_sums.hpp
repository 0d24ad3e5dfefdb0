// Sums for each channel of channels-last data, seen as [rows, channels], for batch norm and group
// norm. The variance comes from a blocked two-pass algorithm: each block of rows is centred on its
// own mean while it is in the cache, and the blocks' moments are combined in double.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/allocator.hpp"
#include "cpu/parallel.hpp"
#include "cpu/simd/routines.hpp"

namespace wick::cpu {

/// The rows in one block. A block is summed in the working type and read twice, so it is short.
constexpr int64_t kSummedRows = 128;
/// The most tasks in a reduction. Each has partial sums of its own, which one thread adds up.
constexpr int64_t kMostChannelParts = 64;

/// Computes two sums for each channel, in double. `add_block(totals, scratch, row, rows)` adds one
/// block's terms, and `scratch` holds three values for each channel. The split into parts depends
/// only on the shape, so the thread count changes no result.
template <class T, class AddBlock>
std::vector<double> channel_sums(int64_t rows, int64_t channels, const AddBlock& add_block) {
  const int64_t blocks = ceil_div(rows, kSummedRows);
  constexpr int64_t kElementsWorthATask = 1 << 15;
  const int64_t parts = std::clamp<int64_t>(rows * channels / kElementsWorthATask, 1,
                                            std::clamp<int64_t>(blocks, 1, kMostChannelParts));
  // The parts' sums are a cache line apart, to avoid false sharing.
  const int64_t stride = round_up(2 * channels, 8) + 8;
  const Buffer<double> partials(parts * stride);
  parallel_for(parts, 1, [&](int64_t begin, int64_t end) {
    const Buffer<T> scratch(std::max<int64_t>(3 * channels, 256));
    for (int64_t part = begin; part < end; ++part) {
      std::fill_n(&partials[part * stride], stride, 0.0);
      for (int64_t block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
        const int64_t row = block * kSummedRows;
        add_block(&partials[part * stride], scratch.data(), row, std::min(kSummedRows, rows - row));
      }
    }
  });
  std::vector<double> totals(2 * channels);
  for (int64_t part = 0; part < parts; ++part) {
    for (int64_t i = 0; i < 2 * channels; ++i) totals[i] += partials[part * stride + i];
  }
  return totals;
}

/// Each channel's sums of x minus the channel's value in row 0, and of the square of that. Each
/// block is summed about its own mean and then shifted, which avoids the cancellation of the
/// textbook formula, with only one pass over memory.
template <class T>
std::vector<double> shifted_moments(const T* x, int64_t rows, int64_t channels) {
  return channel_sums<T>(
      rows, channels, [&](double* totals, T* scratch, int64_t row, int64_t count) {
        T* centres = scratch + 2 * channels;
        routines<T>().sum_columns(centres, x + row * channels, channels, count, channels);
        for (int64_t c = 0; c < channels; ++c) centres[c] /= static_cast<T>(count);
        routines<T>().centred_sums(scratch, x + row * channels, count, centres, channels);
        for (int64_t c = 0; c < channels; ++c) {
          const double shift = double{centres[c]} - x[c];
          // For deviations d from the block's mean, Σ(d + s)² = Σd² + s(2Σd + n·s).
          const double moved = static_cast<double>(count) * shift;
          totals[c] += scratch[c] + moved;
          totals[channels + c] += scratch[channels + c] + shift * (2 * double{scratch[c]} + moved);
        }
      });
}

/// Each channel's sum of dy, followed by each channel's sum of dy * (x - mean).
template <class T>
std::vector<double> gradient_sums(const T* dy, const T* x, int64_t rows,
                                  const ChannelAffine<T>& affine) {
  const int64_t channels = affine.channels;
  return channel_sums<T>(
      rows, channels, [&](double* totals, T* scratch, int64_t row, int64_t count) {
        const int64_t at = row * channels;
        routines<T>().normalize_grad_sums(scratch, dy + at, x + at, count, affine);
        for (int64_t i = 0; i < 2 * channels; ++i) totals[i] += scratch[i];
      });
}

}  // namespace wick::cpu
