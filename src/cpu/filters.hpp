// Reads a convolution's weight, which may have any strides, for packing into GEMM panels. A tap is
// one position in the filter.
#pragma once

#include "cpu/gemm/panels.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

/// The input channels that are gathered at a time. All their taps, for one panel, should stay in
/// L1: for a 3 × 3 filter and an NR of 64, that is 18 KB.
constexpr int64_t kGatheredInputs = 8;

/// One group of a convolution's weight. Inputs and outputs are those of the pass, so they trade
/// places for the input's gradient. Taps are numbered in row-major order.
template <class T>
struct Filters {
  Filters(const kernel::Conv& conv, const kernel::View& weight, int64_t group)
      : data(weight.as<T>() + group * (weight.sizes[0] / conv.groups) * weight.strides[0]),
        input_stride(weight.strides[conv.pass == kernel::Conv::Pass::InputGrad ? 0 : 1]),
        output_stride(weight.strides[conv.pass == kernel::Conv::Pass::InputGrad ? 1 : 0]),
        row_stride(weight.strides[2]),
        column_stride(weight.strides[3]),
        width(weight.sizes[3]),
        taps(weight.sizes[2] * width) {}

  [[nodiscard]] int64_t offset_of(int64_t tap) const {
    return tap / width * row_stride + tap % width * column_stride;
  }
  /// One tap's weights, as a matrix of [inputs, outputs].
  [[nodiscard]] Matrix<T> of_tap(int64_t tap) const {
    return {data + offset_of(tap), input_stride, output_stride};
  }

  /// Whether each filter's taps are contiguous in memory, as in PyTorch's default layout.
  [[nodiscard]] bool has_runs_of_taps() const {
    return taps > 1 && (width == 1 || column_stride == 1) && (width == taps || row_stride == width);
  }

  /// Packs `inputs` channels from `first` on. The panel gets a row for each tap of each input, and
  /// a column for each output.
  void gather(const Panels<T>& panel, int64_t first, int64_t inputs, int64_t output,
              int64_t outputs) const {
    const T* start = of_tap(0).at(first, output).data;
    if (!has_runs_of_taps()) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        Panels<T>{panel.at(tap, 0).data, taps * panel.row_stride, panel.panel_stride}.pack(
            of_tap(tap).at(first, output), inputs, outputs);
      }
    } else if (input_stride == taps) {
      panel.pack({start, 1, output_stride}, inputs * taps, outputs);
    } else {
      for (int64_t i = 0; i < inputs; ++i)
        panel.at(i * taps, 0).pack({start + i * input_stride, 1, output_stride}, taps, outputs);
    }
  }

  T* data;
  int64_t input_stride;
  int64_t output_stride;
  int64_t row_stride;
  int64_t column_stride;
  int64_t width;
  int64_t taps;
};

}  // namespace wick::cpu
