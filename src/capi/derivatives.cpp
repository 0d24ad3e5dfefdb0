#include <wick/anomaly.hpp>
#include <wick/derivatives.hpp>

#include "capi/arguments.hpp"
#include "capi/callback.hpp"
#include "capi/scopes.hpp"

namespace wick::capi {
namespace {

DerivativeOptions derivative_options(const char* name, wick_values arguments) {
  const Op op(name);
  DerivativeOptions options;
  bind_arguments(arguments, WICK_OPTION(create_graph), WICK_OPTION(strict));
  return options;
}

TensorsFunction calling(const Callback& function) {
  return [&](const std::vector<Tensor>& given) { return function({given}).results; };
}

wick_tensors new_blocks(const std::vector<std::vector<Tensor>>& rows) {
  std::vector<Tensor> blocks;
  for (const auto& row : rows) blocks.insert(blocks.end(), row.begin(), row.end());
  return new_tensors(blocks);
}

using Multiplication = JacobianProducts(const TensorsFunction&, const std::vector<Tensor>&,
                                        const std::vector<Tensor>&, const DerivativeOptions&);

wick_error* hand_over_products(const char* name, Multiplication* multiply,
                               const wick_callback* function, wick_tensors inputs, wick_tensors v,
                               wick_values arguments, wick_tensors* outputs,
                               wick_tensors* products) {
  return guard(nullptr, function, products, [&](const Callback& callback) {
    wick_tensors& place = required(outputs, "the outputs");
    const JacobianProducts made = multiply(calling(callback), tensors_at(inputs), tensors_at(v),
                                           derivative_options(name, arguments));
    place = new_tensors(made.outputs);
    return new_tensors(made.products);
  });
}

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_jacobian(const wick_callback* function, wick_tensors inputs, wick_values arguments,
                          wick_tensors* blocks) {
  return guard(nullptr, function, blocks, [&](const Callback& callback) {
    return new_blocks(
        jacobian(calling(callback), tensors_at(inputs), derivative_options("jacobian", arguments)));
  });
}

wick_error* wick_hessian(const wick_callback* function, wick_tensors inputs, wick_values arguments,
                         wick_tensors* blocks) {
  return guard(nullptr, function, blocks, [&](const Callback& callback) {
    const auto run = [&](const std::vector<Tensor>& given) {
      return callback.one_result({given}, "hessian: the function");
    };
    return new_blocks(hessian(run, tensors_at(inputs), derivative_options("hessian", arguments)));
  });
}

wick_error* wick_vjp(const wick_callback* function, wick_tensors inputs, wick_tensors v,
                     wick_values arguments, wick_tensors* outputs, wick_tensors* products) {
  return hand_over_products("vjp", vjp, function, inputs, v, arguments, outputs, products);
}

wick_error* wick_jvp(const wick_callback* function, wick_tensors inputs, wick_tensors v,
                     wick_values arguments, wick_tensors* outputs, wick_tensors* products) {
  return hand_over_products("jvp", jvp, function, inputs, v, arguments, outputs, products);
}

wick_error* wick_set_detect_anomaly(wick_bool enabled) {
  return guard([&] { set_detect_anomaly(enabled != 0); });
}

wick_error* wick_is_anomaly_enabled(wick_bool* enabled) {
  return guard("is_anomaly_enabled", enabled, [] { return is_anomaly_enabled() ? 1 : 0; });
}
