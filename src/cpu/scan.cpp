// Prefix scans along one axis: cumsum, cumprod, logcumsumexp, cummax, cummin and linear
// recurrences. Each line is scanned sequentially, and threads split the lines. Float32 is
// accumulated in float64.
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/working_type.hpp"
#include "kernel/combining.hpp"

namespace wick::cpu {
namespace {

using Kind = kernel::Scan::Kind;

/// Neighbouring lines advance together, so that each cache line is read once.
constexpr int64_t kLines = 256;

/// The kind is a constant, so that the loops have no branch on it, and can be vectorised.
template <class T, Kind ScanKind>
class Scanner {
 public:
  Scanner(const kernel::Scan& scan, const Operands& operands)
      : backward_(scan.backward),
        values_(operands.out(0).as<T>()),
        indices_(operands.out(1).as<int64_t>()),
        x_(operands.in(0).as<T>()),
        factors_(operands.in(1).as<T>()),
        length_(operands.in().sizes[1]),
        inner_(operands.in().sizes[2]) {}

  void run(int64_t outer) const {
    const int64_t blocks = ceil_div(inner_, kLines);
    parallel_for(outer * blocks, grain_for(length_ * std::min(inner_, kLines)),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t task = begin; task < end; ++task) {
                     const int64_t line = task % blocks * kLines;
                     const int64_t start = task / blocks * length_ * inner_ + line;
                     if (inner_ == 1) {
                       scan_lines<1>(*this, start, 1);
                     } else if (inner_ == 2 && ScanKind == Kind::Sum) {
                       scan_lines<2>(*this, start, 2);
                     } else {
                       scan_lines<kLines>(*this, start, std::min(kLines, inner_ - line));
                     }
                   }
                 });
  }

 private:
  using Wide = std::conditional_t<std::same_as<T, float>, double, T>;
  static constexpr bool kHasIndices = ScanKind == Kind::Max || ScanKind == Kind::Min;

  /// With a `MaxLines` of 1, or of 2 for the parts of complex numbers, the states stay in
  /// registers. The scanner is a copy, so that no store can be thought to change it.
  template <int64_t MaxLines>
  static void scan_lines(const Scanner s, int64_t start, int64_t given_lines) {
    const int64_t lines = MaxLines <= 2 ? MaxLines : given_lines;
    std::array<Wide, MaxLines> totals;
    std::array<int64_t, MaxLines> places;
    const auto advance = [&](int64_t step, auto is_first) {
      const int64_t position = s.backward_ ? s.length_ - 1 - step : step;
      for (int64_t line = 0; line < lines; ++line) {
        const int64_t at = start + position * s.inner_ + line;
        kernel::Scanned<Wide> state{s.x_[at], ScanKind == Kind::Recurrence ? s.factors_[at] : T(1),
                                    position};
        if (!is_first)
          state = join(ScanKind, {totals[line], 1, kHasIndices ? places[line] : 0}, state);
        totals[line] = state.value;
        s.values_[at] = static_cast<T>(state.value);
        if constexpr (kHasIndices) s.indices_[at] = places[line] = state.index;
      }
    };
    advance(0, std::true_type());
    for (int64_t step = 1; step < s.length_; ++step) advance(step, std::false_type());
  }

  bool backward_;
  T* values_;
  int64_t* indices_;
  const T* x_;
  const T* factors_;
  int64_t length_;
  int64_t inner_;
};

template <class T, Kind... Kinds>
void scan_as(const kernel::Scan& scan, const Operands& operands) {
  const int64_t outer = operands.in().sizes[0];
  ((scan.kind == Kinds ? Scanner<T, Kinds>(scan, operands).run(outer) : void()), ...);
}

}  // namespace

void run(const kernel::Scan& scan, const Operands& operands) {
  visit_working_type(operands.out().dtype, [&]<class T>(T) {
    scan_as<T, Kind::Sum, Kind::Product>(scan, operands);
    if constexpr (kernel::formulas::Real<T>) scan_as<T, Kind::Max, Kind::Min>(scan, operands);
    if constexpr (kernel::formulas::Inexact<T>)
      scan_as<T, Kind::LogSumExp, Kind::Recurrence>(scan, operands);
  });
}

}  // namespace wick::cpu
