// All of Wick.
#pragma once

#include <wick/anomaly.hpp>
#include <wick/autocast.hpp>
#include <wick/autograd.hpp>
#include <wick/checkpoint.hpp>
#include <wick/data.hpp>
#include <wick/derivatives.hpp>
#include <wick/distributed.hpp>
#include <wick/distributions.hpp>
#include <wick/from_values.hpp>
#include <wick/generator.hpp>
#include <wick/grad_scaler.hpp>
#include <wick/graph.hpp>
#include <wick/io.hpp>
#include <wick/nn.hpp>
#include <wick/ops.hpp>
#include <wick/optim.hpp>
#include <wick/profiler.hpp>
#include <wick/quantization.hpp>
#include <wick/runtime.hpp>
#include <wick/schedules.hpp>
#include <wick/stream.hpp>
#include <wick/table.hpp>
#include <wick/tensor.hpp>
