#include <cmath>

#include "support/c_abi.hpp"

namespace wick {
namespace {

class CLayers : public CAbi {
 protected:
  void TearDown() override {
    for (const wick_module module : modules_) OK(wick_free(module));
    CAbi::TearDown();
  }

  static wick_values all(const std::vector<wick_value>& values) {
    return {values.data(), std::ssize(values)};
  }
  static wick_value given(wick_tensor x) {
    return wick_value_of(WICK_VALUE_TENSOR, static_cast<int64_t>(x));
  }

  wick_module layer(const char* kind, const std::vector<wick_value>& arguments) {
    wick_module& module = modules_.emplace_back();
    OK(wick_module_new(kind, all(arguments), &module));
    OK(wick_module_to(module, WICK_DEFAULT, WICK_FLOAT64));
    return module;
  }

  static std::vector<wick_tensor> call(wick_module module,
                                       const std::vector<wick_value>& arguments) {
    wick_tensors results{};
    OK(wick_module_call(module, all(arguments), &results));
    std::vector<wick_tensor> handles(results.items, results.items + results.count);
    wick_buffer_free(results.items);
    return handles;
  }

  static wick_tensor parameter(wick_module module, const char* name) {
    wick_tensor found = 0;
    OK(wick_module_get_parameter(module, name, &found));
    return found;
  }

 private:
  std::vector<wick_module> modules_;
};

TEST_F(CLayers, ACallTakesInputsByNameAndGivesEachResult) {
  const wick_module cell =
      layer("LSTMCell",
            {wick_int(1), wick_int(1), wick_named("bias", wick_value_of(WICK_VALUE_BOOL, 0))});
  OK(wick_init_tensor("zeros_", parameter(cell, "weight_ih"), {}));
  const std::vector<wick_tensor> state =
      call(cell, {given(make({1})), wick_named("c", given(make({4})))});
  ASSERT_EQ(state.size(), 2U);
  EXPECT_THAT(values_of(state[0]), ElementsAre(testing::DoubleEq(0.5 * std::tanh(2))));
  EXPECT_THAT(values_of(state[1]), ElementsAre(2));
  EXPECT_THAT(
      values_of(call(layer("MSELoss", {}), {given(make({1, 2})), given(make({1, 4}))}).at(0)),
      ElementsAre(2));

  wick_tensors results{};
  REFUSED(wick_module_call(cell, {}, &results), VALUE, "x is missing");
  REFUSED(wick_module_call(layer("Module", {}), {}, &results), VALUE, "has no forward");
  REFUSED(wick_module_forward(cell, make({1}), &y), VALUE, "no forward from one tensor to one");
}

TEST_F(CLayers, ATiedWeightCountsOnce) {
  const wick_module model = layer("Module", {});
  OK(wick_module_add(model, "tokens", WICK_MEMBER_MODULE,
                     layer("Embedding", {wick_int(3), wick_int(2)})));
  OK(wick_module_add(model, "head", WICK_MEMBER_MODULE,
                     layer("Linear", {wick_int(2), wick_int(3)})));
  OK(wick_module_set_parameter(model, "head.weight", parameter(model, "tokens.weight")));
  OK(wick_tensor_set_requires_grad(parameter(model, "head.bias"), 0));
  int64_t trainable = 0;
  int64_t frozen = 0;
  OK(wick_module_count_parameters(model, &trainable, &frozen));
  EXPECT_THAT((std::array{trainable, frozen}), ElementsAre(6, 3));
  const char* summary = nullptr;
  OK(wick_module_summary(model, &summary));
  EXPECT_THAT(summary, testing::HasSubstr("3  tied  frozen\n9 parameters"));
  wick_buffer_free(summary);

  REFUSED(wick_module_count_parameters(model, &trainable, nullptr), VALUE, "null pointer");
  REFUSED(wick_module_set_parameter(model, "head.bias", make({1})), SHAPE, "cannot take its place");
  REFUSED(wick_module_new("TransformerEncoder",
                          all({wick_value_of(WICK_VALUE_HANDLE, model), wick_int(2)}), &y),
          VALUE, "encoder_layer cannot be");
}

TEST_F(CLayers, InitialisersGoByName) {
  const wick_tensor x = make({0, 0});
  OK(wick_init_tensor("constant_", x, all({wick_float(2.5)})));
  EXPECT_THAT(values_of(x), ElementsAre(2.5, 2.5));
  double gain = 0;
  OK(wick_calculate_gain(all({{nullptr, WICK_VALUE_TEXT, 4, 0, 0, "selu"}}), &gain));
  EXPECT_EQ(gain, 0.75);
  REFUSED(wick_init_tensor("sparse_", x, {}), VALUE, R"(there is no initialiser "sparse_")");
  REFUSED(wick_calculate_gain(all({wick_int(9)}), &gain), VALUE, "it is one of linear, sigmoid");
}

}  // namespace
}  // namespace wick
