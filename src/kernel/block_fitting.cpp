// Each search tries scales near the one that just covers the weights. It rounds the weights with
// each, and solves for the best scale for those levels by weighted least squares. Large weights
// count for more, because errors in them cost more perplexity.
#include "kernel/block_fitting.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernel/block_types.hpp"

namespace wick::kernel {
namespace {

// Every CPU that Wick runs on has vectors of this size.
using Quad = float __attribute__((vector_size(16)));

template <std::size_t Quads>
std::array<Quad, Quads> as_quads(const float* values) {
  std::array<Quad, Quads> quads;
  std::memcpy(quads.data(), values, sizeof quads);
  return quads;
}

float total(Quad x) { return (x[0] + x[1]) + (x[2] + x[3]); }

Quad nearest_levels(Quad x, float lowest, float highest) {
  // Floats of this size are 1 apart, so adding it does the rounding.
  constexpr float kRounder = 0x1.8p23F;
  x = x < lowest ? Quad{} + lowest : x;
  x = x > highest ? Quad{} + highest : x;
  return (x + kRounder) - kRounder;
}

/// Keeps the best of the fits `weight = scale * level`.
struct BestScale {
  /// Takes the weighted sums of level * weight and of level².
  void consider(float products, float squares) {
    if (!(squares > 0) || products / squares * products <= explained) return;
    scale = products / squares;
    explained = scale * products;
  }

  float scale = 0;
  /// The squared error is a constant minus this.
  float explained = 0;
};

}  // namespace

float signed_extreme(const float* values, int count) {
  return *std::max_element(values, values + count,
                           [](float a, float b) { return std::abs(a) < std::abs(b); });
}

float inverse_or_zero(float x) {
  return std::abs(x) >= std::numeric_limits<float>::min() ? 1 / x : 0;
}

AffineFit fit_affine(const float* weights, int top) {
  const auto [least, most] = std::minmax_element(weights, weights + 32);
  const float low = std::min(*least, 0.0F);
  const auto highest = static_cast<float>(top);
  AffineFit best{(*most - low) / highest, -low};
  const std::array x = as_quads<8>(weights);
  Quad squares{};
  for (const Quad each : x) squares += each * each;
  const float rms = std::sqrt(total(squares) / 32);
  std::array<Quad, 8> importance;
  Quad counts{};
  Quad values{};
  for (std::size_t i = 0; i < x.size(); ++i) {
    importance[i] = rms + (x[i] < 0 ? -x[i] : x[i]);
    counts += importance[i];
    values += importance[i] * x[i];
  }
  const double w = total(counts);
  const double wx = total(values);
  double most_explained = 0;
  for (int step = -10; step <= 10; ++step) {
    const float inverse =
        (highest + 0.1F * static_cast<float>(step)) * inverse_or_zero(*most - low);
    std::array<Quad, 3> sums{};
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Quad level = nearest_levels((x[i] - low) * inverse, 0, highest);
      const Quad weighted = importance[i] * level;
      sums[0] += weighted;
      sums[1] += weighted * level;
      sums[2] += weighted * x[i];
    }
    const double wl = total(sums[0]);
    const double wll = total(sums[1]);
    const double wlx = total(sums[2]);
    const double determinant = w * wll - wl * wl;
    // With nearly equal levels, the determinant is mostly rounding error.
    if (!(determinant > 1e-4 * w * wll)) continue;
    const double offset = std::min((wll * wx - wl * wlx) / determinant, 0.0);
    const double scale = (wlx - offset * wl) / wll;
    const double explained = scale * wlx + offset * wx;
    if (explained <= most_explained || scale < 0) continue;
    most_explained = explained;
    best = {static_cast<float>(scale), static_cast<float>(-offset)};
  }
  return best;
}

float fit_symmetric(const float* weights) {
  const float extreme = signed_extreme(weights, 16);
  std::array x = as_quads<4>(weights);
  // Fourth powers of small weights would underflow, so the search runs on ones of at most 1.
  for (Quad& each : x) each *= inverse_or_zero(extreme);
  BestScale best;
  for (int step = -9; step <= 9; ++step) {
    Quad products{};
    Quad squares{};
    for (const Quad each : x) {
      const Quad level = nearest_levels(each * (0.1F * static_cast<float>(step) - 32), -32, 31);
      products += each * each * level * each;
      squares += each * each * level * level;
    }
    best.consider(total(products), total(squares));
  }
  return best.scale * extreme;
}

std::uint8_t nearest_non_linear(float x) {
  // The boundaries between levels are multiples of a half, so a table of half steps is exact.
  static constexpr auto kCodes = [] {
    std::array<std::uint8_t, 512> codes{};
    std::uint8_t code = 0;
    for (int i = 0; i < std::ssize(codes); ++i) {
      if (code < 15 && i - 256 >= kNonLinearLevels[code] + kNonLinearLevels[code + 1]) ++code;
      codes[i] = code;
    }
    return codes;
  }();
  return kCodes[static_cast<int>(std::clamp(2 * x + 256, 0.0F, 511.0F))];
}

float fit_non_linear(const float* weights) {
  const float extreme = signed_extreme(weights, 32);
  const float unit = inverse_or_zero(extreme);
  BestScale best;
  // The last try turns the levels over, and puts the extreme weight at their short end.
  for (int step = -7; step <= 8; ++step) {
    const auto inverse = static_cast<float>(step == 8 ? 127 : step - 127);
    float products = 0;
    float squares = 0;
    for (int i = 0; i < 32; ++i) {
      const float x = weights[i] * unit;
      const float level = kNonLinearLevels[nearest_non_linear(x * inverse)];
      products += x * x * level * x;
      squares += x * x * level * level;
    }
    best.consider(products, squares);
  }
  return best.scale * extreme;
}

}  // namespace wick::kernel
