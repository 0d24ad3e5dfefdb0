// All modules and initialisers.
#pragma once

#include <wick/nn/activation.hpp>
#include <wick/nn/attention.hpp>
#include <wick/nn/averaging.hpp>
#include <wick/nn/containers.hpp>
#include <wick/nn/convolution.hpp>
#include <wick/nn/copy.hpp>
#include <wick/nn/dropout.hpp>
#include <wick/nn/embedding.hpp>
#include <wick/nn/init.hpp>
#include <wick/nn/linear.hpp>
#include <wick/nn/lora.hpp>
#include <wick/nn/loss.hpp>
#include <wick/nn/module.hpp>
#include <wick/nn/normalization.hpp>
#include <wick/nn/parametrizations.hpp>
#include <wick/nn/pooling.hpp>
#include <wick/nn/rearranging.hpp>
#include <wick/nn/recurrent.hpp>
#include <wick/nn/sequential.hpp>
#include <wick/nn/transformer.hpp>
