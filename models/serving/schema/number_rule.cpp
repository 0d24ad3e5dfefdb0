#include "models/serving/schema/number_rule.hpp"

#include <algorithm>

namespace wick::models::schema {
namespace {

using std::uint64_t;

constexpr int kDoubleDigits = 15;
constexpr int kInt64Digits = 19;
constexpr int kExponentDigits = 2;
/// No number with so few digits is beyond this, or nearer to 0 than its reciprocal.
constexpr double kLargestWritten = 1e120;

uint64_t power_of_ten(int exponent) {
  uint64_t power = 1;
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
}

/// Bisects for the first integer up to 2^63 of which a monotonic `is_past` holds.
uint64_t first_past(const auto& is_past) {
  uint64_t low = 0;
  for (uint64_t high = uint64_t{1} << 63U; low < high;) {
    const uint64_t middle = low + (high - low) / 2;
    if (is_past(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

bool add_to_exponent(Frame& frame, unsigned char byte) {
  if (frame.phase == Phase::AfterE && (byte == '+' || byte == '-')) {
    frame.phase = Phase::AfterExponentSign;
    return true;
  }
  frame.phase = Phase::Exponent;
  return byte >= '0' && byte <= '9' && ++frame.count <= kExponentDigits;
}

}  // namespace

NumberRule::NumberRule(const Limits& limits, Budget& budget)
    : has_fractions_((limits.types & kFraction) != 0 && limits.multiple_of == 0),
      step_(std::max<std::int64_t>(limits.multiple_of, 1)) {
  budget.spend(4000);
  for (const bool is_negative : {false, true}) {
    const double least = is_negative ? -limits.maximum : limits.minimum;
    double most = is_negative ? -limits.minimum : limits.maximum;
    // A validator that divides doubles would reject larger multiples.
    if (step_ > 1) most = std::min(most, 0x1p53);
    Sign& sign = signs_[is_negative ? 1 : 0];
    sign.takes_exponent = has_fractions_ && least < 1 / kLargestWritten && most > kLargestWritten;
    for (int whole = 1; whole <= kInt64Digits; ++whole) {
      // This division rounds as a parser does, since both of its operands are exact.
      const auto scale = static_cast<double>(power_of_ten(width(whole) - whole));
      const auto value = [&](uint64_t digits) { return static_cast<double>(digits) / scale; };
      const uint64_t low = first_past([&](uint64_t digits) { return value(digits) >= least; });
      const uint64_t end = first_past([&](uint64_t digits) { return value(digits) > most; });
      sign.ranges.push_back(
          end == 0 ? Range{1, 0} : Range{std::max<uint64_t>(low, is_negative ? 1 : 0), end - 1});
    }
  }
}

int NumberRule::width(int whole_digits) const {
  return has_fractions_ ? std::max(whole_digits, kDoubleDigits) : whole_digits;
}

bool NumberRule::reaches(const Frame& frame, int whole_digits, bool exactly) const {
  if (frame.count > width(whole_digits)) return false;
  const uint64_t padding = power_of_ten(width(whole_digits) - frame.count);
  const Range& range = signs_[frame.detail].ranges[whole_digits - 1];
  const uint64_t low = std::max(range.low, frame.partial * padding);
  const uint64_t high = std::min(range.high, frame.partial * padding + (exactly ? 0 : padding - 1));
  return high / step_ * step_ >= low;
}

bool NumberRule::add_digit(Frame& frame, int digit) const {
  const bool is_leading_zero = frame.phase == Phase::Whole && frame.partial == 0;
  if (is_leading_zero || frame.count == kInt64Digits) return false;
  frame.partial = 10 * frame.partial + digit;
  ++frame.count;
  if (frame.phase == Phase::AfterPoint || frame.phase == Phase::Fraction) {
    frame.phase = Phase::Fraction;
    return reaches(frame, frame.index, false);
  }
  frame.phase = Phase::Whole;
  frame.index = frame.count;
  for (int whole = frame.count; whole <= (frame.partial == 0 ? 1 : kInt64Digits); ++whole) {
    if (reaches(frame, whole, false)) return true;
  }
  return false;
}

bool NumberRule::takes_a_digit(const Frame& frame) const {
  for (int digit = 0; digit < 10; ++digit) {
    if (Frame next = frame; add_digit(next, digit)) return true;
  }
  return false;
}

bool NumberRule::advance(Frame& frame, unsigned char byte) const {
  if (frame.phase >= Phase::AfterE) return add_to_exponent(frame, byte);
  if (byte >= '0' && byte <= '9') return add_digit(frame, byte - '0');
  if (byte == '-' && frame.phase == Phase::Start) {
    frame.phase = Phase::AfterMinus;
    frame.detail = 1;
    return takes_a_digit(frame);
  }
  if (byte == '.' && frame.phase == Phase::Whole) {
    frame.phase = Phase::AfterPoint;
    return takes_a_digit(frame);
  }
  if ((byte != 'e' && byte != 'E') || !signs_[frame.detail].takes_exponent || !may_end(frame))
    return false;
  frame = {frame.rule, Phase::AfterE};
  return true;
}

bool NumberRule::may_end(const Frame& frame) const {
  if (frame.phase == Phase::Whole || frame.phase == Phase::Fraction)
    return reaches(frame, frame.index, true);
  return frame.phase == Phase::Exponent;
}

bool NumberRule::is_empty() const {
  Frame negative;
  return !takes_a_digit({}) && !advance(negative, '-');
}

}  // namespace wick::models::schema
