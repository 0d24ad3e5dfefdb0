#include "capi/callback.hpp"
#include "capi/generated/options.hpp"
#include "capi/layers.hpp"

using namespace wick;
using namespace wick::capi;

wick_error* wick_module_update_average(wick_module average, wick_module model,
                                       wick_tensor n_averaged, wick_values arguments) {
  return guard("update_average", [&] {
    nn::AveragingOptions options;
    bind_options(arguments, options);
    nn::update_average(*object_at<nn::Module>(average), *object_at<nn::Module>(model),
                       tensor_at(n_averaged), options);
  });
}

wick_error* wick_module_update_bn(wick_module module, const wick_callback* run_batches) {
  return guard([&] {
    const Callback run(run_batches);
    {
      const Op op("update_bn");
      run.check("run_batches");
    }
    nn::update_bn(*object_at<nn::Module>(module), [&] { run({}); });
  });
}
