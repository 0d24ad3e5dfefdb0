// Prefix scans along one axis: cumsum, cumprod, logcumsumexp, cummax, cummin and linear
// recurrences. Each line is scanned sequentially, and threads split the lines. Float32 is
// accumulated in float64.
#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/working_type.hpp"
#include "kernel/combining.hpp"

namespace wick::cpu {
namespace {

/// Neighbouring lines advance together, so that each cache line is read once.
constexpr int64_t kLines = 64;

template <class T>
class Scanner {
 public:
  Scanner(const kernel::Scan& scan, const Operands& operands)
      : scan_(scan),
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
                     inner_ == 1 ? scan_lines<1>(start, 1)
                                 : scan_lines<kLines>(start, std::min(kLines, inner_ - line));
                   }
                 });
  }

 private:
  using Wide = std::conditional_t<std::same_as<T, float>, double, T>;

  /// With a `MaxLines` of 1, the state stays in registers.
  template <int64_t MaxLines>
  void scan_lines(int64_t start, int64_t lines) const {
    std::array<kernel::Scanned<Wide>, MaxLines> states{};
    for (int64_t step = 0; step < length_; ++step) {
      const int64_t position = scan_.backward ? length_ - 1 - step : step;
      for (int64_t line = 0; line < (MaxLines == 1 ? 1 : lines); ++line) {
        const int64_t at = start + position * inner_ + line;
        const kernel::Scanned<Wide> own{x_[at], factors_ != nullptr ? factors_[at] : T(1),
                                        position};
        states[line] = step == 0 ? own : join(scan_.kind, states[line], own);
        values_[at] = static_cast<T>(states[line].value);
        if (indices_ != nullptr) indices_[at] = states[line].index;
      }
    }
  }

  kernel::Scan scan_;
  T* values_;
  int64_t* indices_;
  const T* x_;
  const T* factors_;
  int64_t length_;
  int64_t inner_;
};

}  // namespace

void run(const kernel::Scan& scan, const Operands& operands) {
  visit_working_type(operands.out().dtype,
                     [&]<class T>(T) { Scanner<T>(scan, operands).run(operands.in().sizes[0]); });
}

}  // namespace wick::cpu
