// All the optimizers, and gradient clipping.
#pragma once

#include <wick/optim/clipping.hpp>
#include <wick/optim/composed.hpp>
#include <wick/optim/fused.hpp>
#include <wick/optim/lbfgs.hpp>
#include <wick/optim/optimizer.hpp>
