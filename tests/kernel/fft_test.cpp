#include "ops/signal/fft.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "support/property.hpp"

namespace wick {
namespace {

class KernelFft : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (!test_device().is_cpu()) GTEST_SKIP() << "only the CPU has an FFT";
  }
};

using Precise = std::complex<long double>;

std::vector<Precise> precise_values(const Tensor& x) {
  const auto parts = view_as_real(x.to(DType::Complex128)).to_vector<double>();
  std::vector<Precise> values;
  for (std::size_t i = 0; i < parts.size(); i += 2) values.emplace_back(parts[i], parts[i + 1]);
  return values;
}

/// The largest distance of y's rows from the plain DFT of x's, in units of the dtype's epsilon
/// times the size of a typical result. Only every `step`th result is checked.
double dft_error(const Tensor& y, const Tensor& x, const FourierOptions& options,
                 int64_t step = 1) {
  const int64_t n = x.size(1);
  const std::vector<Precise> inputs = precise_values(x);
  const std::vector<Precise> outputs = precise_values(y);
  std::vector<Precise> roots;
  for (int64_t k = 0; k < n; ++k)
    roots.push_back(
        std::polar(1.0L, (options.inverse ? 2 : -2) * std::numbers::pi_v<long double> * k / n));
  long double worst = 0;
  for (int64_t i = 0; i < y.numel(); i += step) {
    const int64_t k = i % y.size(1);
    const Precise* row = inputs.data() + i / y.size(1) * n;
    Precise sum = 0;
    for (int64_t j = 0; j < n; ++j) sum += row[j] * roots[j * k % n];
    const long double error = std::abs(outputs[i] / static_cast<long double>(options.scale) - sum);
    if (std::isnan(error)) return kInf;
    worst = std::max(worst, error);
  }
  return static_cast<double>(worst) / std::sqrt(n) / epsilon(real(y).dtype());
}

enum class FftKind : std::uint8_t { Forward, Inverse, FromReal, BothSidesFromReal, ToReal };
constexpr std::array kFftKinds{FftKind::Forward, FftKind::Inverse, FftKind::FromReal,
                               FftKind::BothSidesFromReal, FftKind::ToReal};

/// Transforms normal draws that `arrange` has laid out, and returns the `dft_error`.
double error_of_transform(FftKind kind, const Shape& shape, DType dtype, double scale, int64_t step,
                          const std::function<Tensor(const Tensor&)>& arrange) {
  const int64_t n = shape[1];
  FourierOptions options{.inverse = kind == FftKind::Inverse || kind == FftKind::ToReal,
                         .scale = scale,
                         .two_sided = kind == FftKind::BothSidesFromReal};
  Tensor x = randn(shape, {.dtype = dtype});
  if (kind != FftKind::FromReal && !options.two_sided) x = complex(x, randn_like(x));
  if (kind != FftKind::ToReal)
    return dft_error(fourier_transform(arrange(x), options), x, options, step);
  options.real_length = n;
  const Tensor half = x.narrow(1, 0, n / 2 + 1).clone();
  // This is the whole spectrum of a real signal. `half` keeps imaginary parts that must be ignored.
  x.narrow(1, n / 2 + 1, (n - 1) / 2).copy_(conj(half.narrow(1, 1, (n - 1) / 2)).flip({1}));
  imag(x.select(1, 0)).zero_();
  if (n % 2 == 0) imag(x.select(1, n / 2)).zero_();
  return dft_error(fourier_transform(arrange(half), options), x, options, step);
}

/// An FFT's error grows with the square root of its passes, to about 3 of these units in the mean.
/// The largest of thousands is up to four times that.
constexpr double kFftErrorBound = 12;

TEST_F(KernelFft, ShortRowsMatchThePlainDft) {
  for_all([] {
    const Shape shape{pick_size(35), pick(1, 140)};
    const auto kind = static_cast<FftKind>(pick(0, 4));
    const DType dtype = pick_flag() ? DType::Float32 : DType::Float64;
    const double error = error_of_transform(kind, shape, dtype, pick_flag() ? 1 : 0.25,
                                            1 + shape.numel() / 200, scrambled);
    require(error < kFftErrorBound, "the error is " + std::to_string(error));
  });
}

TEST_F(KernelFft, EachAlgorithmMatchesThePlainDft) {
  // These have each butterfly, primes on both sides of the largest radix, and rows too long for
  // bundles.
  const std::vector<Shape> shapes{
      {3, 1},      {3, 2},     {17, 400},         {1, 400},  {1, 257},      {9, 2 * 61}, {9, 67},
      {1, 3 * 49}, {18, 2048}, {1, 11 * 13 * 15}, {2, 4099}, {1, 2 * 4099}, {1, 16384}};
  for (const Shape& shape : shapes) {
    for (const FftKind kind : kFftKinds) {
      for (const DType dtype : {DType::Float32, DType::Float64}) {
        EXPECT_LT(
            error_of_transform(kind, shape, dtype, 1, shape.numel() / 20 + 1, std::identity()),
            kFftErrorBound)
            << to_string(shape) << ", kind " << static_cast<int>(kind) << ", " << to_string(dtype);
      }
    }
  }
}

TEST_F(KernelFft, TheInverseOfALongRowGivesItBack) {
  for (const int64_t n : {100'003, 1 << 17, 3 * 5 * 7 * 1001}) {
    const Tensor x = randn({n}, {.dtype = DType::Float64});
    const FourierOptions back{
        .inverse = true, .real_length = n, .scale = 1.0 / static_cast<double>(n)};
    EXPECT_LT((fourier_transform(fourier_transform(x), back) - x).abs().max().item<double>(), 1e-14)
        << n;
  }
}

TEST_F(KernelFft, ThreadsChangeNoBit) {
  const int before = get_num_threads();
  for (const Shape& shape : std::vector<Shape>{{301, 400}, {1, 1 << 16}, {3, 40'009}}) {
    const Tensor x = randn(shape);
    set_num_threads(1);
    const std::string alone = bits_of(fourier_transform(x));
    for (const int threads : {2, 5}) {
      set_num_threads(threads);
      EXPECT_TRUE(bits_of(fourier_transform(x)) == alone) << to_string(shape);
    }
  }
  set_num_threads(before);
}

TEST_F(KernelFft, FramesMayOverlapAndNaNStaysInItsRow) {
  const Tensor sound = randn({2, 100});
  const Tensor frames = sound[0].unfold(0, 16, 4);
  EXPECT_EQ(bits_of(fourier_transform(frames)), bits_of(fourier_transform(frames.contiguous())));
  EXPECT_EQ(fourier_transform(sound.unfold(1, 16, 4)).shape(), (Shape{2, 22, 9}));
  sound[0][3].fill_(kNaN);
  EXPECT_THAT(isnan(fourier_transform(sound)).any(1), HasValues({1, 0}));
  EXPECT_EQ(fourier_transform(zeros({0, 8})).shape(), (Shape{0, 5}));
}

TEST_F(KernelFft, ColumnsMatchThePlainDft) {
  for_all([] {
    // Most counts of columns leave the last bundle part empty.
    const Tensor parts = randn({pick(1, 3), pick(1, 80), pick(8, 40), 2},
                               {.dtype = pick_flag() ? DType::Float32 : DType::Float64});
    const Tensor x = view_as_complex(parts);
    const FourierOptions options{.inverse = pick_flag(), .scale = pick_flag() ? 1 : 0.25, .dim = 1};
    const double error = dft_error(mT(fourier_transform(x, options)).flatten(0, 1),
                                   mT(x).flatten(0, 1), options, 1 + x.numel() / 200);
    require(error < kFftErrorBound, "the error is " + std::to_string(error));
  });
}

}  // namespace
}  // namespace wick
