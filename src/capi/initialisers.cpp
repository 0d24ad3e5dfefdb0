#include <wick/nn/init.hpp>

#include "capi/bound_options.hpp"

namespace wick::nn::init {

static constexpr auto enumerators_of(Nonlinearity /*type*/) {
  return std::to_array<capi::Enumerator>(
      {{0, "linear"}, {1, "sigmoid"}, {2, "tanh"}, {3, "relu"}, {4, "leaky_relu"}, {5, "selu"}});
}

static constexpr auto enumerators_of(FanMode /*type*/) {
  return std::to_array<capi::Enumerator>({{0, "fan_in"}, {1, "fan_out"}});
}

}  // namespace wick::nn::init

namespace wick::capi {
namespace {

namespace init = nn::init;

WICK_BIND_OPTIONS(init::UniformOptions, WICK_OPTION(a), WICK_OPTION(b), WICK_OPTION(generator));
WICK_BIND_OPTIONS(init::NormalOptions, WICK_OPTION(mean), WICK_OPTION(std), WICK_OPTION(generator));
WICK_BIND_OPTIONS(init::TruncNormalOptions, WICK_OPTION(mean), WICK_OPTION(std), WICK_OPTION(a),
                  WICK_OPTION(b), WICK_OPTION(generator));
WICK_BIND_OPTIONS(init::DiracOptions, WICK_OPTION(groups));
WICK_BIND_OPTIONS(init::GainOptions, WICK_OPTION(gain), WICK_OPTION(generator));
WICK_BIND_OPTIONS(init::KaimingOptions, WICK_OPTION(a), WICK_OPTION(mode),
                  WICK_OPTION(nonlinearity), WICK_OPTION(generator));

template <auto Fill>
void plain(const Tensor& x, wick_values arguments) {
  bind_arguments(arguments);
  Fill(x);
}

template <auto Fill, class Options>
void with_options(const Tensor& x, wick_values arguments) {
  Options options;
  bind_options(arguments, options);
  Fill(x, options);
}

void constant(const Tensor& x, wick_values arguments) {
  Scalar value = 0;
  bind_arguments(arguments, needed("value", value));
  init::constant_(x, value);
}

struct Initialiser {
  const char* name;
  void (*fill)(const Tensor&, wick_values);
};

constexpr auto kInitialisers = std::to_array<Initialiser>({
    {"constant_", constant},
    {"dirac_", with_options<init::dirac_, init::DiracOptions>},
    {"eye_", plain<init::eye_>},
    {"kaiming_normal_", with_options<init::kaiming_normal_, init::KaimingOptions>},
    {"kaiming_uniform_", with_options<init::kaiming_uniform_, init::KaimingOptions>},
    {"normal_", with_options<init::normal_, init::NormalOptions>},
    {"ones_", plain<init::ones_>},
    {"orthogonal_", with_options<init::orthogonal_, init::GainOptions>},
    {"trunc_normal_", with_options<init::trunc_normal_, init::TruncNormalOptions>},
    {"uniform_", with_options<init::uniform_, init::UniformOptions>},
    {"xavier_normal_", with_options<init::xavier_normal_, init::GainOptions>},
    {"xavier_uniform_", with_options<init::xavier_uniform_, init::GainOptions>},
    {"zeros_", plain<init::zeros_>},
});

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_init_tensor(const char* name, wick_tensor tensor, wick_values arguments) {
  return guard([&] {
    const std::string_view wanted = required_text(name, "the name");
    const auto* found = std::ranges::find(kInitialisers, wanted, &Initialiser::name);
    if (found == kInitialisers.end())
      fail(ErrorKind::Value, R"(there is no initialiser "{}")", wanted);
    const Op op(found->name);
    found->fill(tensor_at(tensor), arguments);
  });
}

wick_error* wick_calculate_gain(wick_values arguments, double* gain) {
  return guard("calculate_gain", gain, [&] {
    auto nonlinearity = init::Nonlinearity::Linear;
    std::optional<double> param;
    bind_arguments(arguments, needed("nonlinearity", nonlinearity), option("param", param));
    return param ? init::calculate_gain(nonlinearity, *param) : init::calculate_gain(nonlinearity);
  });
}
