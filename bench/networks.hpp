// The networks that the rows train. networks.py has the same ones, under the same names.
#pragma once

#include <wick/wick.hpp>

namespace bench {

wick::nn::Sequential cnn();
wick::nn::Sequential mlp();
wick::nn::Sequential gpt();
wick::nn::Sequential resnet18();
wick::nn::Sequential lstm();

}  // namespace bench
