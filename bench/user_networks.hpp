// The networks of the rows user-…, with the same parameter names as in user_networks.py.
#pragma once

#include <wick/wick.hpp>

namespace bench {

wick::nn::Sequential llama();
wick::nn::Sequential unet();
wick::nn::Sequential mobilenet();
wick::nn::Sequential pinn();
wick::nn::Sequential graph();

}  // namespace bench
