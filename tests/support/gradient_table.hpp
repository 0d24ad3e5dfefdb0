// A table of ops whose first and second gradients are checked against differences, in float64:
//
//   std::vector<GradientRow> rows() { return {ROW(dot, Real, dot(x[0], x[1]), {3}, {3})}; }
//   CHECK_GRADIENTS(Products, rows());
#pragma once

#include "support/testing.hpp"

namespace wick {

using Inputs = std::vector<Tensor>;

enum Domain : std::uint8_t { Real, Positive, AlsoComplex };

struct GradientRow {
  std::string name;
  Domain domain;
  std::vector<Shape> shapes;
  TensorFunction function;
};

void PrintTo(const GradientRow& row, std::ostream* stream);

/// `expression` sees `x`, a random input for each of the shapes that follow it.
#define ROW(name, domain, expression, ...)                                   \
  GradientRow {                                                              \
    #name, domain, {__VA_ARGS__}, [](const Inputs& x) { return expression; } \
  }

/// A copy of `x` after `change` has worked in place on its columns 1 and 2.
Tensor on_a_view(const Tensor& x, const std::function<void(const Tensor&)>& change);

void check_gradients(const GradientRow& row);

/// Each table has a suite of its own, because tests are chosen by the folder of their file.
#define CHECK_GRADIENTS(family, rows)                                                        \
  class family##Gradient : public testing::TestWithParam<GradientRow> {};                    \
  TEST_P(family##Gradient, MatchesDifferencesToSecondOrder) { check_gradients(GetParam()); } \
  INSTANTIATE_TEST_SUITE_P(, family##Gradient, testing::ValuesIn(rows),                      \
                           testing::PrintToStringParamName())

}  // namespace wick
