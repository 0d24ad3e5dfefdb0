// All of the models library: pictures, tokenizers and pretrained networks.
#pragma once

#include <wick/models/pretrained.hpp>
