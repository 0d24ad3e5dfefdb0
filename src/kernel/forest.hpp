// The operands of `Forest`: decision trees in a form that is walked without a branch.
//
// A row is first turned into keys, one for each column. A column is derived from one feature, so
// that every kind of test becomes `(key & mask) > bound`:
//
// - An ordered column's key is the number as an unsigned integer of the same order. NaN gets the
//   lowest key or the highest, so a feature has two columns if its missing values go both ways.
// - A categorical column's key has one bit for each of its members, which is set if the number
//   equals that member. A mask is then a set of members.
//
// After x, the inputs are nodes, trees, columns, members and votes. Each is a flat array of words,
// which are as wide as the elements of x. The kernel trusts them: `pack_forest` makes them.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace wick::kernel::forest {

template <class T>
using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// The walks that advance together. A step waits about 14 cycles for two dependent loads, and this
/// many independent ones fill that time.
constexpr int kLanes = 8;

/// A node's fields, as offsets in words. Two siblings are interleaved, so a step goes to the node
/// at `next`, or at `next + 1` if the key exceeds the bound. Children come before their parents.
/// A leaf has a mask of 0, is its own `next`, and has the offset of its first vote as its bound.
enum NodeField : std::uint8_t {
  /// The column's number, times `kLanes`.
  kColumn = 0,
  kMask = 2,
  kBound = 4,
  kNext = 6,
  kSiblingsWords = 8
};

/// The depth is the most steps from the root to a leaf.
enum TreeField : std::uint8_t { kRoot, kDepth, kTreeWords };

/// An ordered column has no members. A categorical one has their keys, in which NaN is 0.
enum ColumnField : std::uint8_t { kFeature, kNanKey, kFirstMember, kMemberCount, kColumnWords };

/// The weight has a float's bits. The tag is twice the target, plus 1 if the leaf's next vote
/// follows.
enum VoteField : std::uint8_t { kWeight, kTag, kVoteWords };

/// The keys of numbers lie strictly between 0 and the largest word. Both zeros have one key.
template <class T>
Word<T> key_of(T x, Word<T> nan_key) {
  constexpr int kSign = std::numeric_limits<Word<T>>::digits - 1;
  const auto bits = std::bit_cast<Word<T>>(x + T{0});
  const Word<T> flipped = (0 - (bits >> kSign)) | Word<T>{1} << kSign;
  return std::isnan(x) ? nan_key : bits ^ flipped;
}

}  // namespace wick::kernel::forest
