// Fourier transforms and window functions.
#include <cmath>
#include <numbers>

#include "support/gradient_table.hpp"

namespace wick {
namespace {

class Fourier : public testing::Test {
 protected:
  void SetUp() override {
    if (!test_device().is_cpu()) GTEST_SKIP() << "only the CPU has an FFT";
  }
};

TEST_F(Fourier, GivesTheTextbookSpectra) {
  const Tensor x = tensor({0, 1, 2, 3});
  EXPECT_EQ(fft(x).dtype(), DType::Complex64);
  EXPECT_THAT(view_as_real(fft(x)), HasValues({6, 0, -2, 2, -2, 0, -2, -2}));
  EXPECT_THAT(view_as_real(ifft(x)), HasValues({1.5, 0, -0.5, -0.5, -0.5, 0, -0.5, 0.5}));
  EXPECT_THAT(view_as_real(rfft(x, 2, 0, {FftNorm::Forward})), HasValues({0.5, 0, -0.5, 0}));
  EXPECT_THAT(view_as_real(rfft(tensor({2.0}), 4, 0, {FftNorm::Ortho})),
              HasValues({1, 0, 1, 0, 1, 0}));
  EXPECT_THAT(hfft(tensor({1.0, 2.0, 3.0})), HasValues({8, -2, 0, -2}));
  EXPECT_THAT(real(fft2(x.view({2, 2}))), HasValues({6, -2, -4, 0}));
  EXPECT_EQ(rfftn(zeros({0, 5, 6}), {4, -1}).shape(), (Shape{0, 4, 4}));
}

TEST_F(Fourier, EachInverseGivesTheSignalBack) {
  const Tensor x = randn({3, 7, 9}, {.dtype = DType::Float64});
  for (const FftNorm norm : {FftNorm::Backward, FftNorm::Ortho, FftNorm::Forward}) {
    EXPECT_THAT(real(ifftn(fftn(x, {}, {}, {norm}), {}, {}, {norm})), IsNear(x, 1e-13));
    EXPECT_THAT(irfft2(rfft2(x, {}, {2, 0}, {norm}), {9, 3}, {2, 0}, {norm}), IsNear(x, 1e-13));
    EXPECT_THAT(hfftn(ihfftn(x, {}, {}, {norm}), x.shape(), {}, {norm}), IsNear(x, 1e-13));
  }
}

TEST_F(Fourier, ASpectrogramPeaksAtItsToneAndInverts) {
  const Tensor tone = sin(arange(1000, {DType::Float64}) * (2 * std::numbers::pi / 8));
  const Tensor window = hann_window(64, {.dtype = DType::Float64});
  const Tensor spectra = stft(tone, 64, {.window = window});
  EXPECT_EQ(spectra.shape(), (Shape{33, 63}));
  // The window's sum is 32, and half of a sine's amplitude is at its negative frequency.
  EXPECT_THAT(abs(spectra).select(1, 30).narrow(0, 6, 5), HasValues({0, 8, 16, 8, 0}, 1e-11));
  EXPECT_THAT(istft(spectra, 64, {.window = window, .length = 1000}), IsNear(tone, 1e-12));
  EXPECT_THAT(istft(spectra, 64, {.window = window, .length = 2000})[-1], HasValues({0}));
}

TEST_F(Fourier, ErrorsNameTheCause) {
  const Tensor x = zeros({4, 8});
  EXPECT_FAILS(fft(x.to(DType::Float16)), DType, "float16 is not supported");
  EXPECT_FAILS(fft(x, -1), Value, "n must be positive, not -1");
  EXPECT_FAILS(fft(zeros({3, 0})), Value, "a signal needs a sample");
  EXPECT_FAILS(irfft(zeros({1})), Value, "a signal needs a sample");
  EXPECT_FAILS(rfft(fft(x)), DType, "must be real");
  EXPECT_FAILS(fft2(x, {4}), Value, "a length for each of the dimensions");
  EXPECT_FAILS(fftn(x, {2, 2, 2}), Shape, "too few dimensions");
  EXPECT_FAILS(stft(x, 4, {.window = ones({3})}), Shape, "the window");
  EXPECT_FAILS(stft(x, 3), Value, "by default n_fft / 4, must be positive");
  EXPECT_FAILS(istft(stft(x, 4), 8), Shape, "has 5 frequencies, not 3");
  EXPECT_FAILS(istft(stft(x, 4), 4, {.window = hann_window(4), .center = false}), Value,
               "leave a sample uncovered");
}

TEST(FourierDevice, AGpuSaysToMoveTheTensor) {
  if (test_device().is_cpu()) GTEST_SKIP() << "the CPU has an FFT";
  EXPECT_FAILS(rfft(ones({4})), Device, "move the tensor to the CPU");
}

TEST(Frequencies, AreInTheOrderOfTheSpectrum) {
  EXPECT_THAT(fftfreq(5, {.d = 0.2}), HasValues({0, 1, 2, -2, -1}));
  EXPECT_THAT(fftshift(fftfreq(4)), HasValues({-0.5, -0.25, 0, 0.25}));
  EXPECT_THAT(ifftshift(arange(-2, 3)), HasValues({0, 1, 2, -2, -1}));
  EXPECT_THAT(rfftfreq(4), HasValues({0, 0.25, 0.5}));
  EXPECT_EQ(fftfreq(0).numel(), 0);
  EXPECT_FAILS(rfftfreq(-1), Value, "n cannot be negative");
}

TEST(WindowFunctions, APeriodicOneLacksTheLastSample) {
  EXPECT_THAT(windows_hann(5), HasValues({0, 0.5, 1, 0.5, 0}, 1e-7));
  EXPECT_THAT(hann_window(4), HasValues({0, 0.5, 1, 0.5}, 1e-7));
  EXPECT_THAT(hamming_window(2), HasValues({0.08, 1}, 1e-7));
  EXPECT_THAT(blackman_window(4), HasValues({0, 0.34, 1, 0.34}, 1e-7));
  EXPECT_THAT(bartlett_window(3, {.periodic = false}), HasValues({0, 1, 0}));
  EXPECT_THAT(windows_gaussian(3), HasValues({std::exp(-0.5), 1, std::exp(-0.5)}, 1e-7));
  EXPECT_THAT(hann_window(1), HasValues({1}));
  EXPECT_EQ(windows_nuttall(0).numel(), 0);
  EXPECT_TRUE(hann_window(4, {.requires_grad = true}).is_leaf());
  EXPECT_FAILS(hann_window(-1), Value, "the length cannot be negative");
  EXPECT_FAILS(windows_cosine(4, {.dtype = DType::Int64}), DType, "a window holds floats");
  EXPECT_FAILS(windows_exponential(4, {.center = 1}), Value, "cannot have a center");
}

TEST(WindowFunctions, KaisersHoldsWhereItsBesselFunctionOverflows) {
  // The first value is 1 / i0(1).
  EXPECT_THAT(kaiser_window(2, {.beta = 1}), HasValues({0.7898483148, 1}, 1e-7));
  EXPECT_THAT(windows_kaiser(3, {.beta = 1000}), HasValues({0, 1, 0}));
}

/// Gives a transform its first input on the CPU, so that the table runs on any device.
Tensor on_cpu(const Inputs& x) { return x[0].to(Device::cpu()); }

std::vector<GradientRow> fourier_rows() {
  return {
      ROW(fft, AlsoComplex, fft(on_cpu(x), 4, 0, {FftNorm::Ortho}), {3, 2}),
      ROW(ifft_of_columns, AlsoComplex, ifft(on_cpu(x), {}, 0), {3, 8}),
      ROW(rfft_even, Real, rfft(on_cpu(x), 4), {2, 5}),
      ROW(rfft_odd, Real, rfft(on_cpu(x), {}, 0), {5, 2}),
      ROW(rfft_single, Real, rfft(on_cpu(x)), {2, 1}),
      ROW(irfft_even, AlsoComplex, irfft(on_cpu(x)), {2, 3}),
      ROW(irfft_odd, AlsoComplex, irfft(on_cpu(x), 5, 0), {3, 2}),
      ROW(hfft2, AlsoComplex, hfft2(on_cpu(x)), {2, 3}),
      ROW(ihfftn, Real, ihfftn(on_cpu(x)), {2, 3, 2}),
      ROW(fftshift, Real, fftshift(x[0]), {3, 2}),
      ROW(stft, AlsoComplex,
          stft(on_cpu(x), 4, {.win_length = 3, .window = x[1].to(Device::cpu())}), {2, 5}, {3}),
      ROW(istft, Positive,
          istft(fft(on_cpu(x)), 4, {.hop_length = 2, .window = x[1].to(Device::cpu())}), {3, 3},
          {4}),
  };
}
CHECK_GRADIENTS(Fourier, fourier_rows());

}  // namespace
}  // namespace wick
