// Matrix products and convolutions of 8-bit integers with zero points. A task brings a tile of A's
// rows into L2, by im2col for a convolution, and multiplies it by prepacked panels of B. The zero
// points never enter the inner loop:
//
//   sum (a - za)(b - zb) = sum a b - za sum b - zb sum (a - za)
//
// A depthwise convolution is direct, with vectors along the channels. The sums are exact, so how
// the work is divided never changes a result.
#include <utility>

#include "cpu/epilogue.hpp"
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/quantized/integer_operands.hpp"
#include "cpu/quantized/requantize.hpp"
#include "cpu/quantized/routines.hpp"

namespace wick::cpu {
namespace {

/// The most rows in a tile. Their sums for one panel take up to 24 KB of L1.
constexpr int64_t kTileRows = 96;
/// The most bytes of a tile of A, which is read from L2 again for each panel.
constexpr int64_t kTileBytes = 256 << 10;
/// The sums in a depthwise tile, which take 16 KB of L1.
constexpr int64_t kDepthwiseSums = 4096;
/// The pointers to a depthwise tile's taps, which take as much.
constexpr int64_t kDepthwiseTaps = 2048;
/// The epilogue runs after this many columns, when its rows are long enough to pay for a call.
constexpr int64_t kEpilogueColumns = 512;
/// The products that take as long as reading one element does.
constexpr int64_t kProductsPerRead = 32;
constexpr int64_t kTasksPerThread = 4;

/// Turns raw sums into y. Its columns are counted across a convolution's groups.
class Results {
 public:
  Results(const kernel::IntegerProduct& product, const Operands& operands, int64_t width)
      : kernel_(quantized_routines().integers),
        product_(product),
        y_(operands.out()),
        residual_(operands.in(4)),
        integer_bias_(operands.in(3).dtype == DType::Int32 ? operands.in(3).as<std::int32_t>()
                                                           : nullptr),
        width_(width),
        zero_points_(width + kernel_.lanes),
        factors_(width + kernel_.lanes, 1),
        bias_(width + kernel_.lanes),
        epilogue_({operands.outputs, std::array<View, 4>{{{}, {}, {}, residual_}}},
                  product.activation, width) {
    const auto* zero_points = operands.in(2).as<std::int32_t>();
    const float* bias = integer_bias_ == nullptr ? operands.in(3).as<float>() : nullptr;
    const float* scales = operands.in(5).as<float>();
    const std::int32_t shift = sign_flip(operands.in(1).dtype) - 128;
    const float a_scale = product.a.scale;
    const float y_scale = product.y.scale;
    if (zero_points != nullptr) std::copy_n(zero_points, width, zero_points_.begin());
    if (scales != nullptr) std::copy_n(scales, width, factors_.begin());
    if (bias != nullptr) std::copy_n(bias, width, bias_.begin());
    for (std::int32_t& zero_point : std::span(zero_points_).first(width)) zero_point += shift;
    for (float& factor : factors_) factor *= a_scale;
    if (y_scale == 1) return;
    for (float& factor : factors_) factor /= y_scale;
    for (float& term : bias_) term /= y_scale;
  }

  /// B's zero points, for its levels as int8.
  [[nodiscard]] const std::vector<std::int32_t>& zero_points() const { return zero_points_; }

  /// Writes the offsets of `count` columns from `first` on: the integer bias, less what A's zero
  /// point adds to their sums. Like the sums, they wrap around.
  void write_offsets(std::int32_t* __restrict offsets, int64_t first, int64_t count,
                     int64_t a_zero_point, const std::int32_t* column_sums) const {
    if (integer_bias_ != nullptr) std::copy_n(integer_bias_ + first, count, offsets);
    const auto factor = static_cast<std::uint32_t>(a_zero_point);
    for (int64_t n = 0; n < count; ++n)
      offsets[n] = static_cast<std::int32_t>(offsets[n] - factor * column_sums[n]);
  }

  /// Completes a block that has its sums, offsets and sizes, and stores it at (row, column).
  void store(SumsBlock block, int64_t row, int64_t column) const {
    block.zero_points = &zero_points_[column];
    block.factors = &factors_[column];
    block.bias = &bias_[column];
    block.results = y_.data + (row * width_ + column) * element_size(y_.dtype);
    block.results_stride = width_;
    block.dtype = y_.dtype;
    block.results_zero_point = product_.y.zero_point;
    kernel_.finish(block);
  }

  /// Applies the steps that follow, to a block that has been stored.
  void apply_epilogue(int64_t row, int64_t column, int64_t rows, int64_t columns) const {
    const int64_t first = row * width_ + column;
    if (y_.dtype == DType::Float32) epilogue_(y_.as<float>() + first, rows, columns);
    if (!product_.then) return;
    const ByteRows y = byte_rows(y_, first, width_);
    kernel_.rescale(y, y, byte_rows(residual_, first, width_), rows, columns,
                    rescaling_of(*product_.then, y_.dtype, y_.dtype, residual_));
  }

 private:
  const IntegerKernel& kernel_;
  const kernel::IntegerProduct& product_;
  const View& y_;
  const View& residual_;
  const std::int32_t* integer_bias_;
  int64_t width_;
  std::vector<std::int32_t> zero_points_;
  std::vector<float> factors_;
  std::vector<float> bias_;
  Epilogue<float> epilogue_;
};

int64_t unsigned_zero_point_of(const IntegerOperands& in) {
  return in.product.a.zero_point + sign_flip(in.a.dtype);
}

/// One thread's tile of A, as the micro-kernel reads it.
class RowTile {
 public:
  RowTile(const IntegerOperands& in, const IntegerKernel& kernel, int64_t most_rows, bool sums_rows)
      : in_(in),
        kernel_(kernel),
        // A stride of a power of two would put all the rows in the same cache sets.
        raw_stride_(round_up(in.depth, 64) | 64),
        converts_(kernel.depth != 4 ||
                  std::cmp_not_equal(kernel.level_shift, sign_flip(in.a.dtype))),
        sums_rows_(sums_rows),
        raw_bytes_(most_rows * raw_stride_) {}

  void load(int64_t matrix, int64_t first, int64_t count) {
    const std::uint8_t* rows = in_.rows_in_place(matrix);
    if (rows != nullptr && in_.depth % (converts_ ? 64 : 4) == 0) {
      stride = in_.stride_in_place();
      rows += first * stride;
    } else {
      in_.gather(scratch(), raw_stride_, matrix, first, count);
      stride = raw_stride_;
      rows = scratch();
    }
    for (int64_t m = 0; sums_rows_ && m < count; ++m) sums_[m] = centred_sum(rows + m * stride);
    data = reinterpret_cast<const std::byte*>(rows);
    if (!converts_) return;
    auto* to = reinterpret_cast<std::byte*>(scratch() + (kernel_.depth != 4 ? raw_bytes_ : 0));
    const int64_t to_stride = raw_stride_ * 4 / kernel_.depth;
    for (int64_t m = 0; m < count; ++m)
      kernel_.convert(to + m * to_stride, rows + m * stride, in_.depth, sign_flip(in_.a.dtype));
    data = to;
    stride = to_stride;
  }

  [[nodiscard]] const std::int32_t* row_sums() const { return sums_rows_ ? sums_.data() : nullptr; }

  const std::byte* data = nullptr;
  int64_t stride = 0;

 private:
  /// The gathered rows, and then room for them as int16. Rows that are read in place need neither.
  std::uint8_t* scratch() {
    return scratch_ ? scratch_->data()
                    : scratch_.emplace(raw_bytes_ * (kernel_.depth != 4 ? 3 : 1)).data();
  }

  [[nodiscard]] std::int32_t centred_sum(const std::uint8_t* row) const {
    const std::uint8_t flip = sign_flip(in_.a.dtype);
    std::uint32_t sum = 0;
    for (int64_t k = 0; k < in_.depth; ++k) sum += static_cast<std::uint8_t>(row[k] ^ flip);
    return static_cast<std::int32_t>(sum - in_.depth * unsigned_zero_point_of(in_));
  }

  const IntegerOperands& in_;
  const IntegerKernel& kernel_;
  int64_t raw_stride_;
  bool converts_;
  bool sums_rows_;
  int64_t raw_bytes_;
  std::optional<Buffer<std::uint8_t>> scratch_;
  std::array<std::int32_t, kTileRows> sums_{};
};

class IntegerGemm {
 public:
  IntegerGemm(const IntegerOperands& in, const Results& results)
      : kernel_(quantized_routines().integers),
        in_(in),
        results_(results),
        words_(ceil_div(in.depth, kernel_.depth)),
        panels_(ceil_div(in.columns, kernel_.panel_columns)),
        panel_bytes_(words_ * kernel_.depth * kernel_.panel_columns),
        pack_(in.packed_panels(kernel_)),
        offsets_(in.matrices * panels_ * kernel_.panel_columns) {
    const auto* column_sums =
        reinterpret_cast<const std::int32_t*>(pack_->data() + in.matrices * panels_ * panel_bytes_);
    const int64_t zero_point = unsigned_zero_point_of(in) - kernel_.level_shift;
    for (int64_t matrix = 0; matrix < in.matrices; ++matrix) {
      const int64_t first = matrix * panels_ * kernel_.panel_columns;
      results.write_offsets(&offsets_[first], first_column(matrix), in.columns, zero_point,
                            column_sums + first);
    }
  }

  void run() const {
    const int64_t wanted = kTasksPerThread * available_threads();
    const int64_t tile_rows = choose_tile_rows(wanted);
    const int64_t tiles = ceil_div(in_.rows, tile_rows);
    // With few tiles, the threads share each one's panels.
    const int64_t span = ceil_div(panels_, ceil_div(wanted, in_.matrices * tiles));
    const int64_t spans = ceil_div(panels_, span);
    const bool sums_rows =
        std::ranges::count(results_.zero_points(), 0) < std::ssize(results_.zero_points());
    const int64_t work = span * panel_bytes_ * (tile_rows + 4) / kProductsPerRead;
    parallel_for(in_.matrices * tiles * spans, grain_for(work), [&](int64_t begin, int64_t end) {
      RowTile tile(in_, kernel_, tile_rows, sums_rows);
      for (int64_t task = begin; task < end; ++task) {
        const int64_t matrix = task / spans / tiles;
        const int64_t first = task / spans % tiles * tile_rows;
        const int64_t rows = std::min(tile_rows, in_.rows - first);
        if (task == begin || task % spans == 0) tile.load(matrix, first, rows);
        const int64_t panel = task % spans * span;
        multiply(tile, matrix, first, rows, panel, std::min(panel + span, panels_));
      }
    });
  }

 private:
  [[nodiscard]] int64_t first_column(int64_t matrix) const {
    return in_.product.windows ? matrix * in_.columns : 0;
  }

  /// Tiles are of even size, in whole steps of the micro-kernel. They shrink to make more tasks,
  /// but only while each panel of B still serves enough rows to hide its way from L3.
  [[nodiscard]] int64_t choose_tile_rows(int64_t wanted) const {
    const int64_t step = kernel_.step_rows;
    const int64_t most = std::clamp(kTileBytes / (4 * words_ + 1) / step * step, step, kTileRows);
    const int64_t fewest = ceil_div(in_.rows, most);
    const int64_t even = round_up(fewest, ceil_div(wanted, in_.matrices));
    const int64_t tiles = in_.rows >= even * kTileRows / 4 ? even : fewest;
    return round_up(ceil_div(in_.rows, tiles), step);
  }

  void multiply(const RowTile& tile, int64_t matrix, int64_t first_row, int64_t rows, int64_t begin,
                int64_t end) const {
    constexpr int64_t kWidestPanel = 64;
    alignas(64) std::array<std::int32_t, kTileRows * kWidestPanel> sums;
    const int64_t width = kernel_.panel_columns;
    const int64_t row = first_row + (in_.product.windows ? 0 : matrix * in_.rows);
    int64_t finished = begin * width;
    for (int64_t panel = begin; panel < end; ++panel) {
      const int64_t index = matrix * panels_ + panel;
      const int64_t columns = std::min(width, in_.columns - panel * width);
      kernel_.multiply({sums.data(), tile.data, tile.stride, rows,
                        reinterpret_cast<const std::int8_t*>(pack_->data()) + index * panel_bytes_,
                        words_, columns});
      results_.store({.sums = sums.data(),
                      .sums_stride = width,
                      .rows = rows,
                      .columns = columns,
                      .offsets = &offsets_[index * width],
                      .row_sums = tile.row_sums()},
                     row, first_column(matrix) + panel * width);
      const int64_t done = panel * width + columns;
      if (panel + 1 < end && done - finished < kEpilogueColumns) continue;
      results_.apply_epilogue(row, first_column(matrix) + finished, rows, done - finished);
      finished = done;
    }
  }

  const IntegerKernel& kernel_;
  const IntegerOperands& in_;
  const Results& results_;
  int64_t words_;
  int64_t panels_;
  int64_t panel_bytes_;
  Pack pack_;
  std::vector<std::int32_t> offsets_;
};

void convolve_depthwise(const IntegerOperands& in, const Results& results) {
  const IntegerKernel& kernel = quantized_routines().integers;
  const int64_t channels = in.matrices;
  const Pack filter = in.packed_filter(results.zero_points());
  const auto* weights = reinterpret_cast<const std::int32_t*>(filter->data());
  std::vector<std::int32_t> offsets(channels + kernel.lanes);
  results.write_offsets(offsets.data(), 0, channels, unsigned_zero_point_of(in),
                        weights + in.depth * channels);
  const std::vector outside(channels, static_cast<std::uint8_t>(in.product.a.zero_point));
  const int64_t step = std::min(kDepthwiseSums / channels, kDepthwiseTaps / in.depth);
  parallel_for(in.rows, grain_for(channels * in.depth / 4), [&](int64_t begin, int64_t end) {
    alignas(64) std::array<std::int32_t, kDepthwiseSums> sums;
    std::array<const std::uint8_t*, kDepthwiseTaps> sources;
    for (int64_t first = begin; first < end; first += step) {
      const int64_t pixels = std::min(step, end - first);
      in.list_sources(sources.data(), first, pixels, outside.data());
      kernel.depthwise({sums.data(), sources.data(), sign_flip(in.a.dtype), weights, pixels,
                        in.depth, channels});
      results.store({.sums = sums.data(),
                     .sums_stride = channels,
                     .rows = pixels,
                     .columns = channels,
                     .offsets = offsets.data()},
                    first, 0);
      results.apply_epilogue(first, 0, pixels, channels);
    }
  });
}

}  // namespace

void run(const kernel::IntegerProduct& product, const Operands& operands) {
  const IntegerOperands in(product, operands);
  const Results results(product, operands, product.windows ? in.b.sizes[0] : in.columns);
  if (product.windows && in.columns == 1 && in.b.sizes[1] == 1 &&
      in.matrices >= quantized_routines().integers.lanes && in.matrices <= kDepthwiseSums &&
      in.depth <= kDepthwiseTaps) {
    convolve_depthwise(in, results);
  } else {
    IntegerGemm(in, results).run();
  }
}

}  // namespace wick::cpu
