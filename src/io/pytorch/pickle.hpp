// A safe unpickler. A pickle is a program for a stack machine. Where Python would call a function,
// this only records the function's name and its arguments.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"

namespace wick::files {

constexpr int64_t kMaxPickleBytes = 1 << 30;

/// Objects may be shared, and may contain themselves.
struct Pickled {
  enum class Kind : std::uint8_t {
    None,
    Bool,        ///< `integer`
    Int,         ///< `integer`
    LongInt,     ///< `text` has its bytes, little-endian, in two's complement
    Float,       ///< `integer` has its bits
    Text,        ///< `text`; Python 2's strings too, which may hold any bytes
    Bytes,       ///< `text`
    List,        ///< `items`; tuples and sets too
    Dict,        ///< `items` has each key, then its value
    Global,      ///< `text` is such as "collections.OrderedDict"
    Call,        ///< see below
    Persistent,  ///< `items` has the id of something that is stored outside the pickle
  };

  /// The parts of a call. The state is what BUILD gave the result, and the contents are the list
  /// or the dict of what was put into it. Either may be None.
  enum Part : std::uint8_t { kCallee, kArguments, kState, kContents };

  /// Returns None for a position out of range, so that chained indexing is safe on a malformed
  /// object.
  const Pickled& operator[](std::size_t position) const;
  /// The name of the global that this calls, or nothing.
  [[nodiscard]] std::string_view callee() const;

  Kind kind = Kind::None;
  int64_t integer = 0;
  std::string text = {};
  std::vector<Pickled*> items = {};
};

class Pickle : detail::Pinned {
 public:
  /// Reads the pickle that starts at `offset`.
  Pickle(const Source& source, int64_t offset);

  [[nodiscard]] const Pickled& root() const { return *root_; }
  [[nodiscard]] const std::deque<Pickled>& objects() const { return objects_; }
  [[nodiscard]] int64_t bytes() const { return end_ - start_; }
  /// The offset of the first byte after the pickle.
  [[nodiscard]] int64_t end() const { return end_; }

 private:
  std::deque<Pickled> objects_;
  const Pickled* root_;
  int64_t start_;
  int64_t end_;
};

[[noreturn]] void reject_checkpoint(const std::string& source, const std::string& reason);

}  // namespace wick::files
