#include "capi/generated/options.hpp"
#include "capi/layers.hpp"
#include "capi/scopes.hpp"

using namespace wick;
using namespace wick::capi;

wick_error* wick_module_weight_norm(wick_module module, const char* name, wick_values arguments) {
  return guard("weight_norm", [&] {
    nn::WeightNormOptions options;
    bind_options(arguments, options);
    nn::weight_norm(*object_at<nn::Module>(module), required_text(name, "the name"), options);
  });
}

wick_error* wick_module_spectral_norm(wick_module module, const char* name, wick_values arguments) {
  return guard("spectral_norm", [&] {
    nn::SpectralNormOptions options;
    bind_options(arguments, options);
    nn::spectral_norm(*object_at<nn::Module>(module), required_text(name, "the name"), options);
  });
}

wick_error* wick_module_effective_parameter(wick_module module, const char* name,
                                            wick_tensor* value) {
  return guard("effective_parameter", value, [&] {
    return new_tensor(
        nn::effective_parameter(*object_at<nn::Module>(module), required_text(name, "the name")));
  });
}

wick_error* wick_module_remove_parametrizations(wick_module module, const char* name) {
  return guard("remove_parametrizations", [&] {
    nn::remove_parametrizations(*object_at<nn::Module>(module), required_text(name, "the name"));
  });
}
