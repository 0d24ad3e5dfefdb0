#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/serving/schema/budget.hpp"

namespace wick::models::schema {

/// A deterministic finite automaton over code points, which starts in state 0.
struct CharDfa {
  /// It takes the code points after those of the edge before it, up to `last`.
  struct Edge {
    char32_t last;
    std::int32_t target;
  };
  struct State {
    /// Joins the edge to the one before it if their targets are the same.
    void append(Edge edge);
    /// The edges from the one that takes `c` on.
    [[nodiscard]] std::span<const Edge> edges_from(char32_t c) const;

    /// They cover every code point.
    std::vector<Edge> edges;
    bool accepts = false;
  };

  static CharDfa any_text();
  static CharDfa one_of(std::span<const std::string> words, Budget& budget);

  [[nodiscard]] CharDfa complement() const;
  [[nodiscard]] CharDfa intersection(const CharDfa& other, Budget& budget) const;
  [[nodiscard]] bool accepts(std::string_view text) const;

  std::vector<State> states;
};

}  // namespace wick::models::schema
