#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "models/serving/schema/frame.hpp"
#include "models/serving/schema/subschema.hpp"

namespace wick::models::schema {

/// The numbers within some limits. Those with a point have at most 15 digits, all of which a double
/// keeps, and the others fit in int64.
///
/// A frame has the digits so far in `partial`, their number in `count`, the number of those before
/// the point in `index`, and in `detail` whether there is a minus sign.
class NumberRule {
 public:
  NumberRule(const Limits& limits, Budget& budget);

  /// Returns false unless some number starts with the frame's text and then this byte.
  [[nodiscard]] bool advance(Frame& frame, unsigned char byte) const;
  [[nodiscard]] bool may_end(const Frame& frame) const;
  [[nodiscard]] bool is_empty() const;

 private:
  /// Inclusive bounds on the digits of a number, padded with zeros to `width` and read as an
  /// integer.
  struct Range {
    std::uint64_t low;
    std::uint64_t high;
  };
  struct Sign {
    /// Indexed by the number of digits before the point, less 1.
    std::vector<Range> ranges;
    /// Whether every magnitude is allowed, so that an exponent is safe.
    bool takes_exponent = false;
  };

  [[nodiscard]] int width(int whole_digits) const;
  [[nodiscard]] bool add_digit(Frame& frame, int digit) const;
  [[nodiscard]] bool takes_a_digit(const Frame& frame) const;
  /// Whether a number with this many whole digits starts with the frame's digits, or equals them.
  [[nodiscard]] bool reaches(const Frame& frame, int whole_digits, bool exactly) const;

  bool has_fractions_;
  std::uint64_t step_;
  /// The positive numbers with 0, and the negative ones.
  std::array<Sign, 2> signs_;
};

}  // namespace wick::models::schema
