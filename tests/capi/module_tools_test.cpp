// Derivatives as functions, and what copies, averages and normalises modules, through the C ABI.
#include "support/c_abi.hpp"

namespace wick {
namespace {

class CModuleTools : public CAbi {
 protected:
  /// Squares the first input. `releases` counts how often the library has let go of it.
  static wick_callback squaring() {
    const auto call = [](uintptr_t, wick_frame* frame) {
      wick_tensor squares = 0;
      wick_error* error = wick_mul(frame->inputs.items[0], frame->inputs.items[0], &squares);
      return error != nullptr ? error : wick_frame_return(frame, squares);
    };
    releases = 0;
    return {sizeof(wick_callback), call, [](uintptr_t) { ++releases; }, 0};
  }

  static std::vector<double> only_values(wick_tensors list) {
    EXPECT_EQ(list.count, 1);
    std::vector<double> values = values_of(list.items[0]);
    wick_buffer_free(list.items);
    return values;
  }

  /// A float64 `Linear` of one weight and no bias.
  static wick_module scaling_by(double factor) {
    const std::vector<wick_value> arguments{wick_int(1), wick_int(1),
                                            wick_named("bias", wick_value_of(WICK_VALUE_BOOL, 0))};
    wick_module layer = 0;
    OK(wick_module_new("Linear", {arguments.data(), 3}, &layer));
    OK(wick_module_to(layer, WICK_DEFAULT, WICK_FLOAT64));
    wick_tensor weight = 0;
    OK(wick_module_get_parameter(layer, "weight", &weight));
    const wick_value value = wick_float(factor);
    OK(wick_init_tensor("constant_", weight, {&value, 1}));
    return layer;
  }

  double applied(wick_module layer, double x) {
    OK(wick_module_forward(layer, make({x}), &y));
    return values_of(y).at(0);
  }

  static inline int releases = 0;
};

TEST_F(CModuleTools, EachDerivativeReleasesItsCallbackOnce) {
  const wick_tensor x = make({3});
  const wick_tensor v = make({10});
  const wick_callback function = squaring();
  wick_tensors outputs{};
  wick_tensors results{};
  OK(wick_jacobian(&function, {&x, 1}, {}, &results));
  EXPECT_THAT(only_values(results), ElementsAre(6));
  OK(wick_hessian(&function, {&x, 1}, {}, &results));
  EXPECT_THAT(only_values(results), ElementsAre(2));
  for (const auto multiply : {wick_vjp, wick_jvp}) {
    OK(multiply(&function, {&x, 1}, {&v, 1}, {}, &outputs, &results));
    EXPECT_THAT(only_values(outputs), ElementsAre(9));
    EXPECT_THAT(only_values(results), ElementsAre(60));
  }
  REFUSED(wick_vjp(&function, {&x, 1}, {}, {}, nullptr, &results), VALUE, "null pointer");
  REFUSED(wick_jacobian(&function, {}, {}, &results), VALUE, "at least one input");
  EXPECT_EQ(releases, 6);
}

TEST_F(CModuleTools, ACopyKeepsAPreHookAliveAfterItsOriginal) {
  const wick_module layer = scaling_by(2);
  const wick_callback function = squaring();
  wick_hook hook = 0;
  OK(wick_module_register_forward_pre_hook(layer, &function, &hook));
  wick_module copy = 0;
  OK(wick_module_deep_copy(layer, &copy));
  OK(wick_free(hook));
  OK(wick_free(layer));
  EXPECT_EQ(applied(copy, 3), 18);
  EXPECT_EQ(releases, 0);
  OK(wick_free(copy));
  EXPECT_EQ(releases, 1);
}

TEST_F(CModuleTools, WeightsAreAveragedAndNormalised) {
  const wick_module average = scaling_by(2);
  const wick_module model = scaling_by(6);
  wick_tensor count = 0;
  const int64_t one = 1;
  OK(wick_tensor_from_data(&one, {}, WICK_INT64, &count));
  const wick_value decay = wick_named("ema_decay", wick_float(0.75));
  OK(wick_module_update_average(average, model, count, {&decay, 1}));
  EXPECT_EQ(applied(average, 1), 3);
  OK(wick_module_spectral_norm(model, "weight", {}));
  OK(wick_module_effective_parameter(model, "weight", &y));
  EXPECT_THAT(values_of(y), ElementsAre(testing::DoubleEq(1)));
  REFUSED(wick_module_weight_norm(model, "weight", {}), VALUE, "already");
  REFUSED(wick_module_weight_norm(model, nullptr, {}), VALUE, "the name");
  REFUSED(wick_module_update_bn(model, nullptr), VALUE, "run_batches");
  OK(wick_module_remove_parametrizations(model, ""));
  EXPECT_DOUBLE_EQ(applied(model, 5), 5);
  OK(wick_free(average));
  OK(wick_free(model));
}

}  // namespace
}  // namespace wick
