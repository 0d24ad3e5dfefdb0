// The vector types of the quantized micro-kernel, for an instruction set with `kLanes` of 32 bits.

using Words = std::uint32_t __attribute__((vector_size(4 * kLanes)));
using Ints = std::int32_t __attribute__((vector_size(4 * kLanes)));
using Floats = float __attribute__((vector_size(4 * kLanes)));

template <class To, class From>
WICK_LANES To as(From bits) {
  return reinterpret_cast<To>(bits);
}

template <class T>
WICK_LANES T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
WICK_LANES void store(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}
