// Unpacks a group of weights from a panel, with a row in each SIMD lane. Each lane of a word has
// four levels, in bytes. micro_kernel-inl.hpp includes this, and kernel/block_types.cpp describes
// the formats' fields.

constexpr std::uint32_t kLowNibbles = 0x0F0F0F0F;
constexpr std::uint32_t kFifthBits = 0x10101010;

/// One vector's rows, in one block of a panel.
template <int Scales>
struct Fields {
  [[nodiscard]] WICK_LANES Floats scale(int64_t i) const {
    return load_halves(block + (i * kernel::kPanelRows + row) * 2);
  }
  [[nodiscard]] WICK_LANES Words word(int64_t i) const {
    return load<Words>(block + Scales * kernel::kPanelRows * 2 +
                       (i * kernel::kPanelRows + row) * 4);
  }

  const std::byte* block;
  int64_t row;
  int64_t row_bytes;
};

/// A weight is `scale * (level - zero point) + minimum`.
template <int GroupWords>
struct Group {
  std::array<Words, GroupWords> levels;
  Floats scale;
  Floats minimum;
};

/// The defaults of a format. Levels of 8 bits are signed, and narrower ones are not.
struct Format {
  static constexpr int kScales = 1;
  static constexpr int kGroups = 1;
  static constexpr int kGroupWords = 8;
  static constexpr int kBits = 8;
  static constexpr int kZeroPoint = kByteZeroPoint;
  static constexpr bool kHasMinimum = false;
  static constexpr bool kIsInterleaved = true;
  static constexpr int kTerms = 1;
};

WICK_LANES Floats to_floats(Words x) { return __builtin_convertvector(as<Ints>(x), Floats); }

/// Alternates the first two words of `a` and `b`, or with `From` 2 the last two, in each 128 bits.
template <int From, std::size_t... Lane>
WICK_LANES Words zip(Words a, Words b, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (Lane / 4 * 4 + From + Lane % 4 / 2 + Lane % 2 * kLanes)...);
}

/// Plain rows of int8, which are interleaved as they are loaded, by 4 × 4 transposes of words.
struct Int8Rows : Format {
  static constexpr int kBytes = 32;
  static constexpr bool kIsInterleaved = false;
  /// With one term, GPT-2's outlier activations would double what int8 adds to its perplexity.
  static constexpr int kTerms = 2;

  static WICK_LANES void unpack(Group<8>& group, Fields<kScales> fields, int /*index*/) {
    constexpr std::make_index_sequence<kLanes> kAll;
    WICK_EACH(half, 2) {
      const std::byte* first = fields.block + fields.row * fields.row_bytes + int64_t{16} * half;
      std::array<Words, 4> rows;
      WICK_EACH(i, 4)
      rows[i] = from_signed(load_quads(first + i * fields.row_bytes, 4 * fields.row_bytes));
      const std::array<Words, 4> pairs{
          zip<0>(rows[0], rows[2], kAll), zip<0>(rows[1], rows[3], kAll),
          zip<2>(rows[0], rows[2], kAll), zip<2>(rows[1], rows[3], kAll)};
      WICK_EACH(i, 4) {
        const int at = i / 2 * 2;
        group.levels[4 * half + i] = i == at ? zip<0>(pairs[at], pairs[at + 1], kAll)
                                             : zip<2>(pairs[at], pairs[at + 1], kAll);
      }
    }
    group.scale = splat(1);
  }
};

/// Q8_0.
struct Bytes : Format {
  static constexpr int kBytes = 34;

  static WICK_LANES void unpack(Group<8>& group, Fields<kScales> fields, int /*index*/) {
    WICK_EACH(j, 8) group.levels[j] = from_signed(fields.word(j));
    group.scale = fields.scale(0);
  }
};

/// Q4_0, Q4_1, Q5_0 and Q5_1.
template <int Bits, bool Affine>
struct Nibbles : Format {
  static constexpr int kScales = Affine ? 2 : 1;
  static constexpr int kBytes = 2 * kScales + 4 * Bits;
  static constexpr int kBits = Bits;
  static constexpr int kZeroPoint = Affine ? 0 : 1 << (Bits - 1);
  static constexpr bool kHasMinimum = Affine;

  static WICK_LANES void unpack(Group<8>& group, Fields<kScales> fields, int /*index*/) {
    WICK_EACH(j, 8) {
      group.levels[j] = fields.word(Bits - 4 + j % 4) >> (j / 4 * 4) & kLowNibbles;
      if constexpr (Bits == 5)
        group.levels[j] |=
            (j < 4 ? fields.word(0) << (4 - j) : fields.word(0) >> (j - 4)) & kFifthBits;
    }
    group.scale = fields.scale(0);
    if constexpr (Affine) group.minimum = fields.scale(1);
  }
};

/// The blocks of `kernel::wide_block_code`, whose scale and minimum are float32 words.
template <int Bits, bool Affine, int Terms>
struct WideBlock : Format {
  static constexpr int kScales = 0;
  static constexpr int kFloats = Affine ? 2 : 1;
  static constexpr int kBytes = 4 * (kFloats + Bits);
  static constexpr int kBits = Bits;
  static constexpr int kNibbleZeroPoint = Affine ? 0 : 8;
  static constexpr int kZeroPoint = Bits == 8 ? kByteZeroPoint : kNibbleZeroPoint;
  static constexpr bool kHasMinimum = Affine;
  static constexpr int kTerms = Terms;

  static WICK_LANES void unpack(Group<8>& group, Fields<kScales> fields, int /*index*/) {
    WICK_EACH(j, 8) {
      const Words word = fields.word(kFloats + j % Bits);
      group.levels[j] = Bits == 8 ? from_signed(word) : word >> (j / 4 * 4) & kLowNibbles;
    }
    group.scale = as<Floats>(fields.word(0));
    if constexpr (Affine) group.minimum = as<Floats>(fields.word(1));
  }
};

/// IQ4_NL.
struct NonLinear : Format {
  static constexpr int kBytes = 18;

  static WICK_LANES void unpack(Group<8>& group, Fields<kScales> fields, int index) {
    Nibbles<4, false>::unpack(group, fields, index);
    WICK_EACH(j, 8) group.levels[j] = from_signed(non_linear_levels(group.levels[j]));
  }
};

/// Q4_K and Q5_K.
template <int Bits>
struct AffineGroups : Format {
  static constexpr int kScales = 2;
  static constexpr int kBytes = 16 + 32 * Bits;
  static constexpr int kGroups = 8;
  static constexpr int kBits = Bits;
  static constexpr int kZeroPoint = 0;
  static constexpr bool kHasMinimum = true;

  static WICK_LANES Floats group_value(Fields<kScales> fields, int index, int which) {
    const Words own = fields.word(which) >> (index % 4 * 8);
    const Words nibble = fields.word(2) >> (index % 4 * 8 + which * 4) & 15;
    return fields.scale(which) * to_floats(index < 4 ? own & 63 : nibble | (own >> 2 & 48));
  }

  static WICK_LANES void unpack(Group<8>& group, Fields<kScales> fields, int index) {
    const int nibbles = (Bits == 5 ? 11 : 3) + index / 2 * 8;
    WICK_EACH(j, 8) {
      group.levels[j] = fields.word(nibbles + j) >> (index % 2 * 4) & kLowNibbles;
      if constexpr (Bits == 5) group.levels[j] |= fields.word(3 + j) >> index << 4 & kFifthBits;
    }
    group.scale = group_value(fields, index, 0);
    group.minimum = -group_value(fields, index, 1);
  }
};

/// Q6_K.
struct SymmetricGroups : Format {
  static constexpr int kBytes = 210;
  static constexpr int kGroups = 16;
  static constexpr int kGroupWords = 4;
  static constexpr int kBits = 6;
  static constexpr int kZeroPoint = 32;

  static WICK_LANES void unpack(Group<4>& group, Fields<kScales> fields, int index) {
    const int low = index / 8 * 16 + index % 4 * 4;
    const int high = 32 + index / 8 * 8 + index % 2 * 4;
    WICK_EACH(j, 4) {
      group.levels[j] = (fields.word(low + j) >> (index / 4 % 2 * 4) & kLowNibbles) |
                        (fields.word(high + j) >> (index / 2 % 4 * 2) << 4 & 0x30303030);
    }
    const Ints scale = as<Ints>(fields.word(48 + index / 4) << (24 - index % 4 * 8)) >> 24;
    group.scale = fields.scale(0) * __builtin_convertvector(scale, Floats);
  }
};
