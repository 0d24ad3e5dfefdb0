#include "capi/generated/options.hpp"
#include "capi/layers.hpp"

using namespace wick;
using namespace wick::capi;

wick_error* wick_module_add_lora(wick_module module, wick_values arguments) {
  return guard("add_lora", [&] {
    nn::LoraOptions options;
    bind_options(arguments, options);
    nn::add_lora(*object_at<nn::Module>(module), options);
  });
}

wick_error* wick_module_merge_lora(wick_module module) {
  return guard("merge_lora", [&] { nn::merge_lora(*object_at<nn::Module>(module)); });
}
