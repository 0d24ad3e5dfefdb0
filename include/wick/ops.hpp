// Every op.
#pragma once

#include <wick/operators.hpp>
#include <wick/ops/activation.hpp>
#include <wick/ops/arithmetic.hpp>
#include <wick/ops/bitwise.hpp>
#include <wick/ops/comparison.hpp>
#include <wick/ops/complex.hpp>
#include <wick/ops/convolution.hpp>
#include <wick/ops/copy.hpp>
#include <wick/ops/creation.hpp>
#include <wick/ops/floating.hpp>
#include <wick/ops/indexing.hpp>
#include <wick/ops/loss.hpp>
#include <wick/ops/normalization.hpp>
#include <wick/ops/pooling.hpp>
#include <wick/ops/product.hpp>
#include <wick/ops/random.hpp>
#include <wick/ops/reduction.hpp>
#include <wick/ops/special.hpp>
#include <wick/ops/trigonometry.hpp>
#include <wick/ops/unary.hpp>
#include <wick/ops/view.hpp>
