#include "models/hub/sha.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "base/text.hpp"

namespace wick::models {
namespace {

using ShaState = std::array<std::uint32_t, 8>;
using ShaWords = std::array<std::uint32_t, 80>;

constexpr std::size_t kShaBlockBytes = 64;

/// The first 32 bits of the fraction of a root of each prime, which are SHA-256's constants. A
/// double has 18 bits to spare.
template <std::size_t Count>
std::array<std::uint32_t, Count> fractions_of_primes(double (*root)(double)) {
  std::array<std::uint32_t, Count> fractions{};
  std::size_t found = 0;
  for (int number = 2; found < Count; ++number) {
    int factor = 2;
    while (number % factor != 0) ++factor;
    if (factor == number)
      fractions[found++] = static_cast<std::uint32_t>(std::fmod(root(number), 1) * 0x1p32);
  }
  return fractions;
}

ShaWords words_of_block(std::string_view block) {
  ShaWords words{};
  for (std::size_t i = 0; i < kShaBlockBytes; ++i)
    words[i / 4] = words[i / 4] << 8U | static_cast<unsigned char>(block[i]);
  return words;
}

void compress_sha1(ShaState& state, ShaWords w) {
  auto [a, b, c, d, e, f, g, h] = state;
  for (std::size_t t = 0; t < 80; ++t) {
    if (t >= 16) w[t] = std::rotl(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
    // Each of the four stages of 20 rounds has its own function and constant.
    const std::array<std::uint32_t, 4> stages{
        ((b & c) | (~b & d)) + 0x5a827999, (b ^ c ^ d) + 0x6ed9eba1,
        ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc, (b ^ c ^ d) + 0xca62c1d6};
    const std::uint32_t next = std::rotl(a, 5) + stages[t / 20] + e + w[t];
    e = std::exchange(d, std::exchange(c, std::rotl(b, 30)));
    b = std::exchange(a, next);
  }
  std::ranges::transform(state, ShaState{a, b, c, d, e, f, g, h}, state.begin(), std::plus());
}

void compress_sha256(ShaState& state, ShaWords w) {
  using std::rotr;
  static const auto kRounds = fractions_of_primes<64>([](double x) { return std::cbrt(x); });
  auto [a, b, c, d, e, f, g, h] = state;
  for (std::size_t t = 0; t < kRounds.size(); ++t) {
    if (t >= 16) {
      w[t] = w[t - 16] + (rotr(w[t - 15], 7) ^ rotr(w[t - 15], 18) ^ w[t - 15] >> 3U) + w[t - 7] +
             (rotr(w[t - 2], 17) ^ rotr(w[t - 2], 19) ^ w[t - 2] >> 10U);
    }
    const std::uint32_t first =
        h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + kRounds[t] + w[t];
    const std::uint32_t second =
        (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = std::exchange(g, std::exchange(f, std::exchange(e, d + first)));
    d = std::exchange(c, std::exchange(b, std::exchange(a, first + second)));
  }
  std::ranges::transform(state, ShaState{a, b, c, d, e, f, g, h}, state.begin(), std::plus());
}

}  // namespace

Sha::Sha(Kind kind)
    : kind_(kind),
      state_(kind == Kind::Sha1
                 ? ShaState{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0}
                 : fractions_of_primes<8>([](double x) { return std::sqrt(x); })) {}

void Sha::add(std::string_view bytes) {
  length_ += bytes.size();
  pending_ += bytes;
  std::string_view rest = pending_;
  for (; rest.size() >= kShaBlockBytes; rest.remove_prefix(kShaBlockBytes))
    (kind_ == Kind::Sha1 ? compress_sha1 : compress_sha256)(state_, words_of_block(rest));
  pending_.erase(0, pending_.size() - rest.size());
}

std::string Sha::finish() {
  // A one bit and zeros fill the last block, up to the message's length in bits.
  std::string padding = "\x80";
  while ((length_ + padding.size() + sizeof length_) % kShaBlockBytes != 0) padding += '\0';
  for (int shift = 56; shift >= 0; shift -= 8) padding += static_cast<char>(length_ * 8 >> shift);
  add(padding);
  std::string digest;
  for (std::size_t i = 0; i < (kind_ == Kind::Sha1 ? 5U : 8U); ++i)
    digest += text("{:08x}", state_[i]);
  return digest;
}

}  // namespace wick::models
