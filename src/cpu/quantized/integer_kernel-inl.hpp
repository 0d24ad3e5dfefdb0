// The routines of integer_routines.hpp. The micro-kernel keeps an MR × NR tile of int32 sums in
// registers for all of K, and no step of it saturates.
//
// The file of each instruction set includes this, after it has defined:
//
//   kIntegerRows, kIntegerVectors   The register tile: rows of A, by vectors of columns.
//   Level                           An element of A, as `add_dot` takes it.
//   load_weights                    Loads a word's worth of int8 for each lane, as `Level`s.
//   add_dot                         Adds the products of each lane's `Level`s to its sum.
//   add_product                     The same for one uint8 and one weight of 9 bits in each lane.
//   load_bytes, store_bytes         Move a byte for each lane. The store takes a lane's low byte.

constexpr int64_t kDepth = 4 / sizeof(Level);
constexpr int64_t kPanelColumns = kIntegerVectors * kLanes;
constexpr std::int32_t kLevelShift = std::same_as<Level, std::int8_t> ? 128 : 0;

inline void convert_levels(std::byte* to, const std::uint8_t* from, int64_t count,
                           std::uint8_t flip) {
  for (int64_t at = 0; at < count; at += 64) {
    const auto bytes = load<std::array<std::uint8_t, 64>>(from + at);
    std::array<Level, 64> levels;
    for (int i = 0; i < 64; ++i) levels[i] = static_cast<Level>((bytes[i] ^ flip) - kLevelShift);
    std::memcpy(to + at * int64_t{sizeof(Level)}, &levels, sizeof levels);
  }
}

template <int Rows, int Vectors>
WICK_LANES void multiply_rows(const IntegerTile& tile, int64_t first) {
  constexpr int64_t kStepBytes = kPanelColumns * kDepth;
  // The panel may come from memory. This is some 30 steps ahead, and runs on into the next panel.
  constexpr int64_t kAhead = 32 * kStepBytes;
  std::array<std::array<Ints, Vectors>, Rows> sums;
  WICK_EACH(m, Rows) WICK_EACH(v, Vectors) sums[m][v] = Ints{};
  const std::byte* a = tile.a + first * tile.a_stride;
  const int64_t stride = tile.a_stride;
  const std::int8_t* b = tile.panel;
  for (const std::byte* end = a + 4 * tile.words; a != end; a += 4, b += kStepBytes) {
    std::array<Words, Vectors> weights;
    WICK_EACH(v, Vectors) weights[v] = load_weights(b + v * kLanes * kDepth);
    __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(b) + kAhead));
    WICK_EACH(m, Rows) {
      const Words levels = Words{} + load<std::uint32_t>(a + m * stride);
      WICK_EACH(v, Vectors) add_dot(sums[m][v], levels, weights[v]);
    }
  }
  std::int32_t* to = tile.sums + first * kPanelColumns;
  WICK_EACH(m, Rows) WICK_EACH(v, Vectors) store(to + m * kPanelColumns + v * kLanes, sums[m][v]);
}

template <int Vectors>
void multiply_columns(const IntegerTile& tile) {
  int64_t m = 0;
  for (; m + kIntegerRows <= tile.rows; m += kIntegerRows)
    multiply_rows<kIntegerRows, Vectors>(tile, m);
  for (; m + 2 <= tile.rows; m += 2) multiply_rows<2, Vectors>(tile, m);
  if (m < tile.rows) multiply_rows<1, Vectors>(tile, m);
}

inline void multiply_integers(const IntegerTile& tile) {
  tile.columns > kPanelColumns / 2 ? multiply_columns<kIntegerVectors>(tile)
                                   : multiply_columns<kIntegerVectors / 2>(tile);
}

/// Computes one vector of channels for all of a tile's pixels. With `Taps` of 0, it takes any
/// number of taps. Otherwise their weights stay in registers.
template <int Taps>
WICK_LANES void convolve_channels(const DepthwiseTile& tile, int64_t at) {
  std::array<Words, Taps> weights;
  _Pragma("GCC unroll 9") for (int tap = 0; tap < Taps; ++tap) weights[tap] =
      load<Words>(tile.weights + tap * tile.channels + at);
  const std::uint8_t* const* sources = tile.sources;
  for (int64_t pixel = 0; pixel < tile.pixels; ++pixel, sources += tile.taps) {
    Ints sum{};
    _Pragma("GCC unroll 9") for (int tap = 0; tap < Taps; ++tap)
        add_product(sum, load_bytes(sources[tap] + at) ^ tile.flip, weights[tap]);
    for (int64_t tap = 0; Taps == 0 && tap < tile.taps; ++tap) {
      add_product(sum, load_bytes(sources[tap] + at) ^ tile.flip,
                  load<Words>(tile.weights + tap * tile.channels + at));
    }
    store(tile.sums + pixel * tile.channels + at, sum);
  }
}

inline void convolve_depthwise(const DepthwiseTile& given) {
  const DepthwiseTile tile = given;
  for (int64_t first = 0; first < tile.channels; first += kLanes) {
    // The last vector overlaps the one before it, so that none is partial.
    const int64_t at = first + kLanes <= tile.channels ? first : tile.channels - kLanes;
    tile.taps == 9 ? convolve_channels<9>(tile, at) : convolve_channels<0>(tile, at);
  }
}

/// Clamps each lane, with NaN going to the lower bound, and rounds it with ties to even. Only the
/// low bits of the result are those of the integer.
WICK_LANES Words rounded_level(Floats x, Floats lowest, Floats highest) {
  // At this size, a float32's last bit stands for 1.
  constexpr float kRounder = 0x1.8p23F;
  x = x > lowest ? x : lowest;
  return as<Words>((x < highest ? x : highest) + kRounder);
}

WICK_LANES Words load_some_bytes(const std::uint8_t* from, int64_t count) {
  if (count >= kLanes) return load_bytes(from);
  std::array<std::uint8_t, kLanes> staged{};
  std::memcpy(staged.data(), from, count);
  return load_bytes(staged.data());
}

WICK_LANES void store_some_bytes(std::uint8_t* to, Words levels, int64_t count) {
  std::array<std::uint8_t, kLanes> staged;
  store_bytes(count >= kLanes ? to : staged.data(), levels);
  if (count < kLanes) std::memcpy(to, staged.data(), count);
}

template <class Vector>
WICK_LANES Vector load_some(const void* from, int64_t count) {
  if (count >= kLanes) return load<Vector>(from);
  std::array<std::uint32_t, kLanes> staged{};
  std::memcpy(staged.data(), from, 4 * count);
  return load<Vector>(staged.data());
}

template <class Vector>
WICK_LANES void store_some(void* to, Vector x, int64_t count) {
  std::array<std::uint32_t, kLanes> staged;
  store(count >= kLanes ? to : staged.data(), x);
  if (count < kLanes) std::memcpy(to, staged.data(), 4 * count);
}

/// Finishes `Vectors` vectors of columns from n on, with their constants in registers. Of each
/// vector, `count` columns exist.
template <class Result, int Vectors>
WICK_LANES void finish_columns(const SumsBlock& block, int64_t n, int64_t count) {
  std::array<Words, Vectors> offsets;
  std::array<Floats, Vectors> factors;
  std::array<Floats, Vectors> bias;
  WICK_EACH(v, Vectors) {
    offsets[v] = load<Words>(block.offsets + n + v * kLanes);
    factors[v] = load<Floats>(block.factors + n + v * kLanes);
    bias[v] = load<Floats>(block.bias + n + v * kLanes);
  }
  const auto zero_point = static_cast<std::uint32_t>(block.results_zero_point);
  const Floats lowest =
      splat(-static_cast<float>(block.results_zero_point + sign_flip(block.dtype)));
  for (int64_t m = 0; m < block.rows; ++m) {
    WICK_EACH(v, Vectors) {
      const int64_t at = n + v * kLanes;
      Words sums = load_some<Words>(block.sums + m * block.sums_stride + at, count) + offsets[v];
      if (block.row_sums != nullptr)
        sums -= load<Words>(block.zero_points + at) * static_cast<std::uint32_t>(block.row_sums[m]);
      Result* to = reinterpret_cast<Result*>(block.results) + m * block.results_stride + at;
      if constexpr (std::same_as<Result, std::int32_t>) {
        store_some(to, sums, count);
      } else if constexpr (std::same_as<Result, float>) {
        // Two roundings, as in the nodes that this stands for.
        store_some(to, to_floats(sums) * factors[v] + bias[v], count);
      } else {
        const Floats steps = multiply_add(to_floats(sums), factors[v], bias[v]);
        store_some_bytes(to, rounded_level(steps, lowest, lowest + 255) + zero_point, count);
      }
    }
  }
}

template <class Result>
void finish_as(const SumsBlock& given) {
  const SumsBlock block = given;
  int64_t n = 0;
  for (; n + kPanelColumns <= block.columns; n += kPanelColumns)
    finish_columns<Result, kIntegerVectors>(block, n, kLanes);
  for (; n + kLanes <= block.columns; n += kLanes) finish_columns<Result, 1>(block, n, kLanes);
  if (n < block.columns) finish_columns<Result, 1>(block, n, block.columns - n);
}

inline void finish_sums(const SumsBlock& block) {
  switch (block.dtype) {
    case DType::Int32: finish_as<std::int32_t>(block); break;
    case DType::Float32: finish_as<float>(block); break;
    default: finish_as<std::uint8_t>(block);
  }
}

inline void quantize_levels(ByteRows y, const float* x, int64_t count, float scale,
                            std::int32_t zero_point, LevelRange range) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const Words steps = rounded_level(load_some<Floats>(x + i, count - i) / scale,
                                      splat(range.lowest), splat(range.highest));
    store_some_bytes(y.data + i, (steps + static_cast<std::uint32_t>(zero_point)) ^ y.flip,
                     count - i);
  }
}

inline void dequantize_levels(float* y, ByteRows x, int64_t count, float scale,
                              std::int32_t zero_point) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const Words levels = load_some_bytes(x.data + i, count - i) ^ x.flip;
    store_some(y + i, to_floats(levels - static_cast<std::uint32_t>(zero_point)) * scale,
               count - i);
  }
}

inline void rescale_levels(ByteRows y, ByteRows x, ByteRows addend, int64_t rows, int64_t columns,
                           const Rescaling& given) {
  const Rescaling rescaling = given;
  for (int64_t m = 0; m < rows; ++m) {
    for (int64_t n = 0; n < columns; n += kLanes) {
      const int64_t left = columns - n;
      Floats sum = splat(rescaling.offset);
      if (addend.data != nullptr) {
        const Words added = load_some_bytes(addend.data + m * addend.stride + n, left);
        sum = multiply_add(to_floats(added ^ addend.flip), splat(rescaling.addend_factor), sum);
      }
      const Words levels = load_some_bytes(x.data + m * x.stride + n, left);
      sum = multiply_add(to_floats(levels ^ x.flip), splat(rescaling.x_factor), sum);
      const Words result =
          rounded_level(sum, splat(rescaling.range.lowest), splat(rescaling.range.highest));
      store_some_bytes(y.data + m * y.stride + n, (result + rescaling.odd_part) ^ y.flip, left);
    }
  }
}

constexpr QuantizedRoutines kRoutines{
    kernel_for,
    {kPanelColumns, kIntegerRows, kLanes, kDepth, kLevelShift, convert_levels, multiply_integers,
     convolve_depthwise, finish_sums, quantize_levels, dequantize_levels, rescale_levels}};
