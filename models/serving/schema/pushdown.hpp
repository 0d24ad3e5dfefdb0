// A nondeterministic pushdown automaton that reads a grammar's texts a byte at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/serving/schema/grammar.hpp"

namespace wick::models::schema {

/// One reading of the text so far: a frame for the whole text, and one for each open value.
using Stack = std::vector<Frame>;
/// Every reading of the text so far, in order. Each of them can be finished.
using Readings = std::vector<Stack>;

[[nodiscard]] Readings first_readings();
/// The result is empty if the byte cannot come next. It adds its work to `steps`, of which each is
/// a few nanoseconds.
[[nodiscard]] Readings readings_after(const Grammar& grammar, const Readings& readings,
                                      unsigned char byte, std::uint64_t* steps = nullptr);
/// Whether the text so far is a whole value.
[[nodiscard]] bool may_end(const Grammar& grammar, const Readings& readings);
/// If the text is inside a string that takes any characters, how many more it takes.
[[nodiscard]] std::optional<std::int32_t> free_characters(const Grammar& grammar,
                                                          const Readings& readings);

}  // namespace wick::models::schema
