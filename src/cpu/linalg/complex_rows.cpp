// The routines of simd/row_routines.hpp for complex numbers, as plain loops.
#include <cmath>

#include "cpu/linalg/submatrix.hpp"

namespace wick::cpu {
namespace {

using linalg::Complex;

/// The standard product also tries to recover infinities from NaN, which triples its cost.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Complex dot(const Complex* a, const Complex* x, int64_t count) {
  Complex sum = 0;
  for (int64_t j = 0; j < count; ++j) sum += times(a[j], std::conj(x[j]));
  return sum;
}

void subtract_multiple(Complex* y, const Complex* x, Complex factor, int64_t count) {
  for (int64_t j = 0; j < count; ++j) y[j] -= times(factor, x[j]);
}

void dots(Complex* y, RowBlock<Complex> a, const Complex* x) {
  for (int64_t i = 0; i < a.rows; ++i) y[i] = dot(a.data + i * a.stride, x, a.columns);
}

void subtract(Complex* y, RowBlock<Complex> a, const Complex* factors, Complex divisor) {
  for (int64_t i = 0; i < a.rows; ++i)
    subtract_multiple(y, a.data + i * a.stride, factors[i], a.columns);
  if (divisor == 1.0) return;
  for (int64_t j = 0; j < a.columns; ++j)
    y[j] = divisor.imag() == 0 ? y[j] / divisor.real() : y[j] / divisor;
}

void reflect(RowBlock<Complex> a, const Complex* v, Complex tau) {
  for (int64_t i = 0; i < a.rows; ++i) {
    Complex* row = a.data + i * a.stride;
    subtract_multiple(row, v, times(tau, dot(row, v, a.columns)), a.columns);
  }
}

void hermitian_product(Complex* y, RowBlock<Complex> a, const Complex* x) {
  for (int64_t i = 0; i < a.rows; ++i) {
    const Complex* row = a.data + i * a.stride;
    const Complex factor = x[i];
    Complex sum = row[i].real() * std::conj(factor);
    for (int64_t j = i + 1; j < a.columns; ++j) {
      sum += times(row[j], std::conj(x[j]));
      y[j] += std::conj(times(row[j], factor));
    }
    y[i] += sum;
  }
}

int64_t largest(const Complex* x, int64_t count) {
  int64_t position = 0;
  double peak = 0;
  for (int64_t j = 0; j < count; ++j) {
    const double size = std::abs(x[j].real()) + std::abs(x[j].imag());
    if (size > peak) {
      peak = size;
      position = j;
    }
  }
  return position;
}

}  // namespace

template <>
const RowRoutines<Complex>& row_routines() {
  static constexpr RowRoutines<Complex> kRoutines{dots, subtract, reflect, hermitian_product,
                                                  largest};
  return kRoutines;
}

}  // namespace wick::cpu
