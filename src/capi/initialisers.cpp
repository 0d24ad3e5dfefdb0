#include "capi/generated/options.hpp"

using namespace wick;
using namespace wick::capi;

wick_error* wick_init_tensor(const char* name, wick_tensor tensor, wick_values arguments) {
  return guard([&] {
    make_by_name(initialiser_makers(), "initialiser", name, tensor_at(tensor), arguments);
  });
}

wick_error* wick_calculate_gain(wick_values arguments, double* gain) {
  return guard("calculate_gain", gain, [&] {
    auto nonlinearity = nn::init::Nonlinearity::Linear;
    std::optional<double> param;
    bind_arguments(arguments, needed("nonlinearity", nonlinearity), option("param", param));
    return param ? nn::init::calculate_gain(nonlinearity, *param)
                 : nn::init::calculate_gain(nonlinearity);
  });
}
