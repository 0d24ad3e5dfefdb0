// Three algorithms for the complex FFT:
//
// - Stockham's mixed-radix FFT transforms a bundle. It needs no bit reversal.
// - Bailey's four-step FFT transforms one row. It views the row as a matrix, whose columns make
//   bundles that fit in the cache and can go to different threads.
// - Bluestein's algorithm takes a length with a large prime factor, in either layout. It writes the
//   transform as a convolution with a chirp, which FFTs of a smooth length compute.
#include "cpu/fft/plan.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>

#include "cpu/allocator.hpp"
#include "cpu/fork_safe_mutex.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {
namespace {

/// e^(-2πik / n), for k from 0 to n. The angle is reduced to ±π/4 in integers, which keeps its
/// rounding error small and makes 1, -1, i and -i exact.
std::complex<double> root_of_unity(int64_t k, int64_t n) {
  const int64_t quarters = (8 * k + n) / (2 * n);
  const double angle =
      std::numbers::pi / 2 * static_cast<double>(4 * k - quarters * n) / static_cast<double>(n);
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  switch (quarters % 4) {
    case 0: return {cosine, -sine};
    case 1: return {-sine, -cosine};
    case 2: return {-cosine, sine};
    default: return {sine, cosine};
  }
}

/// The radices of a length's passes. They multiply to less than the length if it has a prime factor
/// above `kLargestRadix`.
std::vector<int> radices_of(int64_t length) {
  std::vector<int> radices;
  const auto take = [&](int radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  };
  take(4);
  take(2);
  for (int radix = 3; radix <= kLargestRadix; radix += 2) take(radix);
  return radices;
}

bool is_smooth(int64_t length) {
  for (const int radix : radices_of(length)) length /= radix;
  return length == 1;
}

/// The smallest length from `least` on whose only prime factors are 2, 3 and 5.
int64_t fast_length(int64_t least) {
  int64_t best = INT64_MAX;
  for (int64_t fives = 1; fives < 2 * least; fives *= 5) {
    for (int64_t odd = fives; odd < 2 * least; odd *= 3) {
      int64_t length = odd;
      while (length < least) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

template <class T>
class Stockham final : public FftPlan<T> {
 public:
  explicit Stockham(int64_t length) : length_(length) {
    int64_t stride = 1;
    for (const int radix : radices_of(length)) {
      const int64_t groups = length / stride / radix;
      std::vector<std::complex<T>>& table = tables_.emplace_back();
      for (int k = 0; k < radix; ++k) table.emplace_back(root_of_unity(k, radix));
      for (int64_t j = 0; j < groups; ++j) {
        for (int k = 1; k < radix; ++k) table.emplace_back(root_of_unity(j * k, groups * radix));
      }
      passes_.push_back({radix, groups, stride, table.data() + radix, table.data()});
      stride *= radix;
    }
  }

  T* transform(T* data, T* spare, bool inverse) const override {
    for (const FftPass<T>& pass : passes_) {
      fft_routines<T>().pass(spare, data, pass, inverse);
      std::swap(data, spare);
    }
    return data;
  }

  [[nodiscard]] int64_t capacity() const override { return length_; }

 private:
  int64_t length_;
  /// Each pass's roots, and then its twiddle factors.
  std::vector<std::vector<std::complex<T>>> tables_;
  std::vector<FftPass<T>> passes_;
};

/// The largest divisor that is at most the square root.
int64_t shorter_side(int64_t length) {
  auto side = static_cast<int64_t>(std::sqrt(length));
  while (length % side != 0) --side;
  return side;
}

/// Transforms the columns of a matrix, multiplies by twiddle factors, transposes, and transforms
/// the columns again.
template <class T>
class FourStep final : public FftPlan<T> {
 public:
  explicit FourStep(int64_t length)
      : rows_(shorter_side(length)), columns_(length / rows_), first_(rows_), second_(columns_) {
    const int64_t lanes = routines<T>().lanes;
    twiddles_.resize(2 * rows_ * round_up(columns_, lanes));
    // A sine and a cosine cost about as much as reading 64 elements.
    parallel_for(
        ceil_div(columns_, lanes), grain_for(64 * rows_ * lanes), [&](int64_t begin, int64_t end) {
          for (int64_t column = begin * lanes; column < std::min(end * lanes, columns_); ++column) {
            T* lane = twiddles_.data() + 2 * rows_ * (column - column % lanes) + column % lanes;
            for (int64_t row = 0; row < rows_; ++row) {
              const std::complex<T> root(root_of_unity(row * column, length));
              lane[2 * row * lanes] = root.real();
              lane[(2 * row + 1) * lanes] = root.imag();
            }
          }
        });
  }

  T* transform(T* data, T* spare, bool inverse) const override {
    const FftRoutines<T>& simd = fft_routines<T>();
    transform_columns(
        first_, data, columns_, inverse, [&](T* bundle, int64_t column, int64_t count) {
          simd.multiply_lanes(bundle, twiddles_.data() + 2 * rows_ * column, rows_, inverse);
          routines<T>().transpose(spare + 2 * rows_ * column, 2 * rows_, bundle,
                                  routines<T>().lanes, 2 * rows_, count);
        });
    transform_columns(second_, spare, rows_, inverse,
                      [&](T* bundle, int64_t column, int64_t count) {
                        simd.unbundle_columns(data + 2 * column, bundle, {columns_, count, rows_});
                      });
    return data;
  }

  [[nodiscard]] int64_t capacity() const override { return rows_ * columns_; }

 private:
  /// Calls `finish(bundle, first column, columns)` with the transform of each bundle of columns.
  template <class Finish>
  static void transform_columns(const Stockham<T>& plan, const T* matrix, int64_t columns,
                                bool inverse, const Finish& finish) {
    const int64_t lanes = routines<T>().lanes;
    const int64_t size = 2 * plan.capacity() * lanes;
    parallel_for(ceil_div(columns, lanes), grain_for(2 * size), [&](int64_t begin, int64_t end) {
      const Buffer<T> buffers(2 * size);
      for (int64_t column = begin * lanes; column < end * lanes; column += lanes) {
        const int64_t count = std::min(lanes, columns - column);
        fft_routines<T>().bundle_columns(buffers.data(), matrix + 2 * column,
                                         {plan.capacity(), count, columns});
        finish(plan.transform(buffers.data(), buffers.data() + size, inverse), column, count);
      }
    });
  }

  int64_t rows_;
  int64_t columns_;
  Stockham<T> first_;
  Stockham<T> second_;
  /// A bundle for each bundle of the matrix's columns.
  std::vector<T> twiddles_;
};

template <class T>
std::unique_ptr<const FftPlan<T>> smooth_plan(int64_t length, FftLayout layout) {
  if (layout == FftLayout::Bundle) return std::make_unique<Stockham<T>>(length);
  return std::make_unique<FourStep<T>>(length);
}

/// With the chirp c[k] = e^(-πik² / n), the transform of x is c times the convolution of x c with
/// the conjugate of c.
template <class T>
class Bluestein final : public FftPlan<T> {
 public:
  Bluestein(int64_t length, FftLayout layout)
      : layout_(layout),
        padded_(fast_length(2 * length - 1)),
        inner_(smooth_plan<T>(padded_, layout)) {
    // The filter's spectrum is found in double, so that its error is that of one rounding.
    std::vector<std::complex<double>> filter(2 * padded_);
    int64_t square = 0;
    for (int64_t k = 0; k < length; ++k) {
      const std::complex<double> root = root_of_unity(square, 2 * length);
      chirp_.emplace_back(root);
      filter[k] = filter[(padded_ - k) % padded_] = std::conj(root) / static_cast<double>(padded_);
      square = (square + 2 * k + 1) % (2 * length);
    }
    auto* parts = reinterpret_cast<double*>(filter.data());
    const auto* spectrum = reinterpret_cast<const std::complex<double>*>(
        FourStep<double>(padded_).transform(parts, parts + 2 * padded_, /*inverse=*/false));
    spectrum_ = std::vector<std::complex<T>>(spectrum, spectrum + padded_);
  }

  T* transform(T* data, T* spare, bool inverse) const override {
    const auto multiply = [&](T* x, const std::vector<std::complex<T>>& factors) {
      layout_routines<T>(layout_).multiply(x, {factors.data(), std::ssize(factors), inverse});
    };
    const int64_t element = 2 * signals_in<T>(layout_);
    multiply(data, chirp_);
    std::fill(data + std::ssize(chirp_) * element, data + padded_ * element, T(0));
    T* spectrum = inner_->transform(data, spare, /*inverse=*/false);
    multiply(spectrum, spectrum_);
    T* result = inner_->transform(spectrum, spectrum == data ? spare : data, /*inverse=*/true);
    multiply(result, chirp_);
    return result;
  }

  [[nodiscard]] int64_t capacity() const override { return padded_; }

 private:
  FftLayout layout_;
  int64_t padded_;
  std::unique_ptr<const FftPlan<T>> inner_;
  std::vector<std::complex<T>> chirp_;
  std::vector<std::complex<T>> spectrum_;
};

template <class T>
std::shared_ptr<const FftTables<T>> make_tables(const FftKey& key) {
  auto tables = std::make_shared<FftTables<T>>();
  tables->plan = is_smooth(key.length) ? smooth_plan<T>(key.length, key.layout)
                                       : std::make_unique<Bluestein<T>>(key.length, key.layout);
  for (int64_t k = 0; key.packed && k <= key.length; ++k) {
    // This is (1 - i w) / 2, for the twiddle factor w.
    const std::complex<double> root = root_of_unity(k, 2 * key.length);
    tables->untangling.emplace_back((1 + root.imag()) / 2, -root.real() / 2);
  }
  return tables;
}

/// The cache keeps this many plans, and fewer if their capacities add up to more than the second
/// number. That bounds it near 130 MB in single precision.
constexpr int64_t kMostPlans = 32;
constexpr int64_t kMostCachedElements = int64_t{1} << 23;

/// The most recently used tables come first.
template <class T>
struct TableCache {
  using Entry = std::pair<FftKey, std::shared_ptr<const FftTables<T>>>;

  std::shared_ptr<const FftTables<T>> find(const FftKey& key) {
    const std::scoped_lock lock(mutex);
    const auto found = std::ranges::find(entries, key, &Entry::first);
    if (found == entries.end()) return nullptr;
    std::rotate(entries.begin(), found, found + 1);
    return entries.front().second;
  }

  void add(Entry entry) {
    if (entry.second->plan->capacity() > kMostCachedElements) return;
    const std::scoped_lock lock(mutex);
    entries.insert(entries.begin(), std::move(entry));
    int64_t kept = 0;
    for (int64_t elements = 0; kept < std::min<int64_t>(kMostPlans, std::ssize(entries)); ++kept) {
      elements += entries[kept].second->plan->capacity();
      if (elements > kMostCachedElements) break;
    }
    entries.resize(kept);
  }

  std::mutex& mutex = fork_safe_mutex<TableCache>();
  std::vector<Entry> entries;
};

}  // namespace

template <class T>
std::shared_ptr<const FftTables<T>> fft_tables(const FftKey& key) {
  // It is never destroyed, because another thread may transform while the process exits.
  static auto* const kCache = new TableCache<T>;
  if (auto cached = kCache->find(key)) return cached;
  auto tables = make_tables<T>(key);
  kCache->add({key, tables});
  return tables;
}

template std::shared_ptr<const FftTables<float>> fft_tables(const FftKey&);
template std::shared_ptr<const FftTables<double>> fft_tables(const FftKey&);

}  // namespace wick::cpu
