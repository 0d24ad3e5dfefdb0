// All of Wick.
#pragma once

#include <wick/autocast.hpp>
#include <wick/autograd.hpp>
#include <wick/data.hpp>
#include <wick/from_values.hpp>
#include <wick/generator.hpp>
#include <wick/grad_scaler.hpp>
#include <wick/graph.hpp>
#include <wick/io.hpp>
#include <wick/nn/layers.hpp>
#include <wick/nn/module.hpp>
#include <wick/nn/sequential.hpp>
#include <wick/nn/stateless.hpp>
#include <wick/ops.hpp>
#include <wick/optim.hpp>
#include <wick/runtime.hpp>
#include <wick/schedules.hpp>
#include <wick/stream.hpp>
#include <wick/tensor.hpp>
