// The symmetric QR algorithm with Wilkinson's shift, and Golub and Kahan's for the SVD. The two
// diagonals are always in double. The rotations of many sweeps are collected, and then applied to
// one strip of the vectors' columns at a time, so they run from L1 at nearly the rate of a GEMM.
#include "cpu/linalg/qr_iteration.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/parallel.hpp"

namespace wick::cpu::linalg {
namespace {

/// The matrix is scaled to a largest element near 1. An element this small then counts as zero.
constexpr double kNegligible = std::numeric_limits<double>::epsilon() / 4;
/// Two sweeps for each value are typical. LAPACK has the same limit.
constexpr int64_t kMostSweepsPerValue = 30;

/// The rotation that maps (x, y) to (length, 0).
struct Rotation {
  Rotation(double x, double y) {
    const double squares = x * x + y * y;
    length = squares > 1e-280 ? std::sqrt(squares) : std::hypot(x, y);
    if (length == 0) return;
    cosine = x / length;
    sine = y / length;
  }

  /// Rotates another pair.
  void apply(double& x, double& y) const {
    const double first = cosine * x + sine * y;
    y = cosine * y - sine * x;
    x = first;
  }

  double length;
  double cosine = 1;
  double sine = 0;
};

/// The rotations that are still to be applied to some vectors.
template <class R>
class PendingRotations {
 public:
  explicit PendingRotations(const Submatrix<R>& vectors)
      : vectors_(vectors),
        capacity_(std::min(kRotationsPerRow, 2 * vectors.rows) * vectors.rows),
        rotations_(capacity_) {}

  void start_sweep(int64_t first, int64_t last) {
    if (vectors_.rows == 0) return;
    if (count_ + last - first > capacity_) apply();
    sweeps_.push_back({rotations_.memory() + count_, first, last});
  }

  void add(const Rotation& rotation) {
    if (vectors_.rows > 0)
      rotations_.memory()[count_++] = {static_cast<R>(rotation.cosine),
                                       static_cast<R>(rotation.sine)};
  }

  void apply() {
    if (count_ == 0) return;
    const RotationRoutines<R>& simd = rotation_routines<R>();
    const int64_t width = simd.width;
    parallel_for(
        ceil_div(vectors_.columns, width), grain_for(count_), [&](int64_t begin, int64_t end) {
          Scratch<R> scratch(vectors_.rows * width);
          R* strip = scratch.memory();
          for (int64_t j = begin * width; j < std::min(end * width, vectors_.columns); j += width) {
            const int64_t columns = std::min(width, vectors_.columns - j);
            for (int64_t i = 0; i < vectors_.rows; ++i) {
              R* row = strip + i * width;
              std::fill(std::copy_n(vectors_.at(i, j), columns, row), row + width, R(0));
            }
            simd.rotate(strip, sweeps_);
            for (int64_t i = 0; i < vectors_.rows; ++i)
              std::copy_n(strip + i * width, columns, vectors_.at(i, j));
          }
        });
    sweeps_.clear();
    count_ = 0;
  }

 private:
  /// With this many, copying a strip in and out takes a few percent of the time.
  static constexpr int64_t kRotationsPerRow = 256;

  Submatrix<R> vectors_;
  int64_t capacity_;
  Scratch<Givens<R>> rotations_;
  int64_t count_ = 0;
  std::vector<Sweep<R>> sweeps_;
};

/// The eigenvalue of the symmetric matrix ((a, b), (b, c)) that is nearer to c.
double wilkinson_shift(double a, double b, double c) {
  const double gap = (a - c) / 2;
  return c - b * b / (gap + std::copysign(std::sqrt(gap * gap + b * b), gap));
}

/// Calls `sweep(first, last)` on the last block that is not yet diagonal, until there is none.
template <class R, class SweepOver>
bool iterate(TwoDiagonals& matrix, const SweepOver& sweep) {
  std::vector<double>& d = matrix.main;
  std::vector<double>& e = matrix.upper;
  double peak = 0;
  for (std::size_t i = 0; i < d.size(); ++i) {
    if (!std::isfinite(d[i]) || !std::isfinite(e[i])) return false;
    peak = std::max({peak, std::abs(d[i]), std::abs(e[i])});
  }
  if (peak == 0) return true;
  const double scale = std::ldexp(1.0, std::ilogb(peak));
  for (double& x : d) x /= scale;
  for (double& x : e) x /= scale;

  const auto splits_after = [&](int64_t i) {
    constexpr double kTolerance = std::numeric_limits<R>::epsilon() / 4;
    return std::abs(e[i]) <= kTolerance * (std::abs(d[i]) + std::abs(d[i + 1])) + kNegligible;
  };
  int64_t sweeps_left = kMostSweepsPerValue * std::ssize(d);
  for (int64_t last = std::ssize(d) - 1; last > 0;) {
    int64_t first = last;
    while (first > 0 && !splits_after(first - 1)) --first;
    if (first > 0) e[first - 1] = 0;
    if (first == last) {
      --last;
    } else if (sweeps_left-- > 0) {
      sweep(first, last);
    } else {
      return false;
    }
  }
  for (double& x : d) x *= scale;
  return true;
}

template <class R>
struct BidiagonalSweeps {
  void operator()(int64_t first, int64_t last) const {
    left.start_sweep(first, last);
    right.start_sweep(first, last);
    bool is_singular = false;
    for (int64_t i = first; i <= last; ++i) {
      if (std::abs(d[i]) > kNegligible) continue;
      d[i] = 0;
      is_singular = true;
    }
    is_singular ? without_shift(first, last) : with_shift(first, last);
  }

  /// The shift is that of the corner of BᵀB. Each rotation leaves a bulge, which the next removes.
  void with_shift(int64_t first, int64_t last) const {
    const double above = last - 1 > first ? e[last - 2] : 0;
    const double shift =
        wilkinson_shift(d[last - 1] * d[last - 1] + above * above, d[last - 1] * e[last - 1],
                        d[last] * d[last] + e[last - 1] * e[last - 1]);
    double kept = d[first] * d[first] - shift;
    double bulge = d[first] * e[first];
    for (int64_t i = first; i < last; ++i) {
      const Rotation of_columns(kept, bulge);
      if (i > first) e[i - 1] = of_columns.length;
      of_columns.apply(d[i], e[i]);
      const Rotation of_rows(d[i], of_columns.sine * d[i + 1]);
      d[i + 1] *= of_columns.cosine;
      d[i] = of_rows.length;
      of_rows.apply(e[i], d[i + 1]);
      kept = e[i];
      bulge = of_rows.sine * e[i + 1];
      e[i + 1] *= of_rows.cosine;
      right.add(of_columns);
      left.add(of_rows);
    }
  }

  /// Demmel and Kahan's sweep, which moves a zero on the diagonal to its end, exactly.
  void without_shift(int64_t first, int64_t last) const {
    Rotation of_columns(1, 0);
    Rotation of_rows(1, 0);
    for (int64_t i = first; i < last; ++i) {
      of_columns = Rotation(d[i] * of_columns.cosine, e[i]);
      if (i > first) e[i - 1] = of_rows.sine * of_columns.length;
      of_rows = Rotation(of_rows.cosine * of_columns.length, d[i + 1] * of_columns.sine);
      d[i] = of_rows.length;
      right.add(of_columns);
      left.add(of_rows);
    }
    const double corner = d[last] * of_columns.cosine;
    e[last - 1] = corner * of_rows.sine;
    d[last] = corner * of_rows.cosine;
  }

  double* d;
  double* e;
  PendingRotations<R>& left;
  PendingRotations<R>& right;
};

}  // namespace

template <class R>
bool diagonalize_tridiagonal(TwoDiagonals& matrix, const Submatrix<R>& vectors) {
  PendingRotations<R> pending(vectors);
  double* d = matrix.main.data();
  double* e = matrix.upper.data();
  const bool converged = iterate<R>(matrix, [&](int64_t first, int64_t last) {
    pending.start_sweep(first, last);
    double kept = d[first] - wilkinson_shift(d[last - 1], e[last - 1], d[last]);
    double bulge = e[first];
    for (int64_t i = first; i < last; ++i) {
      const Rotation rotation(kept, bulge);
      if (i > first) e[i - 1] = rotation.length;
      const double mixed = rotation.sine * (d[i + 1] - d[i]) + rotation.cosine * (2 * e[i]);
      d[i] += rotation.sine * mixed;
      d[i + 1] -= rotation.sine * mixed;
      kept = e[i] = rotation.cosine * mixed - e[i];
      bulge = rotation.sine * e[i + 1];
      e[i + 1] *= rotation.cosine;
      pending.add(rotation);
    }
  });
  pending.apply();
  return converged;
}

template <class R>
bool diagonalize_bidiagonal(TwoDiagonals& matrix, const Submatrix<R>& left,
                            const Submatrix<R>& right) {
  PendingRotations<R> for_left(left);
  PendingRotations<R> for_right(right);
  const bool converged = iterate<R>(
      matrix, BidiagonalSweeps<R>{matrix.main.data(), matrix.upper.data(), for_left, for_right});
  for_left.apply();
  for_right.apply();
  return converged;
}

#define WICK_INSTANTIATE(R)                                                  \
  template bool diagonalize_tridiagonal(TwoDiagonals&, const Submatrix<R>&); \
  template bool diagonalize_bidiagonal(TwoDiagonals&, const Submatrix<R>&, const Submatrix<R>&);
WICK_INSTANTIATE(float)
WICK_INSTANTIATE(double)
#undef WICK_INSTANTIATE

}  // namespace wick::cpu::linalg
