#include "capi/layers.hpp"

#include <wick/nn/layers.hpp>
#include <wick/nn/sequential.hpp>
#include <wick/nn/stateless.hpp>

#include "capi/arguments.hpp"

namespace wick::capi {
namespace {

using Made = std::shared_ptr<nn::Layer>;

Made linear_layer(wick_values arguments) {
  int64_t inputs = 0;
  int64_t outputs = 0;
  nn::LinearOptions options;
  bind_arguments(arguments, needed("in_features", inputs), needed("out_features", outputs),
                 WICK_OPTION(bias), WICK_OPTION(device), WICK_OPTION(dtype),
                 WICK_OPTION(generator));
  return std::make_shared<nn::Linear>(inputs, outputs, options);
}

Made conv2d_layer(wick_values arguments) {
  int64_t inputs = 0;
  int64_t outputs = 0;
  Ints size;
  nn::ConvOptions options;
  bind_arguments(arguments, needed("in_channels", inputs), needed("out_channels", outputs),
                 needed("kernel_size", size), WICK_OPTION(stride), WICK_OPTION(padding),
                 WICK_OPTION(dilation), WICK_OPTION(groups), WICK_OPTION(bias), WICK_OPTION(device),
                 WICK_OPTION(dtype), WICK_OPTION(generator));
  return std::make_shared<nn::Conv2d>(inputs, outputs, size, options);
}

Made batch_norm_layer(wick_values arguments) {
  int64_t features = 0;
  bool cumulative = false;
  nn::BatchNormOptions options;
  bind_arguments(arguments, needed("num_features", features), WICK_OPTION(eps),
                 WICK_OPTION(momentum), WICK_OPTION(affine), WICK_OPTION(track_running_stats),
                 WICK_OPTION(device), WICK_OPTION(dtype), option("cumulative", cumulative));
  if (cumulative) options.momentum.reset();
  return std::make_shared<nn::BatchNorm2d>(features, options);
}

Made max_pool_layer(wick_values arguments) {
  Ints size;
  MaxPoolOptions options;
  bind_arguments(arguments, needed("kernel_size", size), WICK_OPTION(stride), WICK_OPTION(padding),
                 WICK_OPTION(dilation), WICK_OPTION(ceil_mode));
  return std::make_shared<nn::MaxPool2d>(size, options);
}

Made avg_pool_layer(wick_values arguments) {
  Ints size;
  AvgPoolOptions options;
  bind_arguments(arguments, needed("kernel_size", size), WICK_OPTION(stride), WICK_OPTION(padding),
                 WICK_OPTION(ceil_mode), WICK_OPTION(count_include_pad),
                 WICK_OPTION(divisor_override));
  return std::make_shared<nn::AvgPool2d>(size, options);
}

Made adaptive_pool_layer(wick_values arguments) {
  Ints size;
  bind_arguments(arguments, needed("output_size", size));
  return std::make_shared<nn::AdaptiveAvgPool2d>(size);
}

Made dropout_layer(wick_values arguments) {
  nn::DropoutOptions options;
  bind_arguments(arguments, WICK_OPTION(p), WICK_OPTION(generator));
  return std::make_shared<nn::Dropout>(options);
}

Made flatten_layer(wick_values arguments) {
  int64_t first = 1;
  int64_t last = -1;
  bind_arguments(arguments, option("start_dim", first), option("end_dim", last));
  return std::make_shared<nn::Flatten>(first, last);
}

Made gelu_layer(wick_values arguments) {
  GeluOptions options;
  bind_arguments(arguments, WICK_OPTION(approximate));
  return std::make_shared<nn::GELU>(options);
}

Made leaky_relu_layer(wick_values arguments) {
  LeakyReluOptions options;
  bind_arguments(arguments, WICK_OPTION(negative_slope));
  return std::make_shared<nn::LeakyReLU>(options);
}

template <class Layer>
Made layer_along_dim(wick_values arguments) {
  int64_t dim = 0;
  bind_arguments(arguments, needed("dim", dim));
  return std::make_shared<Layer>(dim);
}

template <class Layer>
Made plain_layer(wick_values arguments) {
  bind_arguments(arguments);
  return std::make_shared<Layer>();
}

Made sequential_layer(wick_values arguments) {
  std::vector<wick_handle> layers;
  bind_arguments(arguments, needed("layers", layers));
  auto sequence = std::make_shared<nn::Sequential>();
  for (const wick_handle layer : layers) sequence->push_back(layer_at(layer));
  return sequence;
}

struct Maker {
  const char* kind;
  Made (*make)(wick_values);
};

constexpr auto kMakers = std::to_array<Maker>({
    {"AdaptiveAvgPool2d", adaptive_pool_layer},
    {"AvgPool2d", avg_pool_layer},
    {"BatchNorm2d", batch_norm_layer},
    {"Conv2d", conv2d_layer},
    {"Dropout", dropout_layer},
    {"Flatten", flatten_layer},
    {"GELU", gelu_layer},
    {"Identity", plain_layer<nn::Identity>},
    {"LeakyReLU", leaky_relu_layer},
    {"Linear", linear_layer},
    {"LogSoftmax", layer_along_dim<nn::LogSoftmax>},
    {"MaxPool2d", max_pool_layer},
    {"ReLU", plain_layer<nn::ReLU>},
    {"Sequential", sequential_layer},
    {"Sigmoid", plain_layer<nn::Sigmoid>},
    {"SiLU", plain_layer<nn::SiLU>},
    {"Softmax", layer_along_dim<nn::Softmax>},
    {"Tanh", plain_layer<nn::Tanh>},
});

}  // namespace

Made make_layer(std::string_view kind, wick_values arguments) {
  const auto* maker = std::ranges::find(kMakers, kind, &Maker::kind);
  if (maker == kMakers.end()) fail(ErrorKind::Value, R"(there is no layer "{}")", kind);
  const Op op(maker->kind);
  return maker->make(arguments);
}

Made layer_at(wick_module handle) {
  Made layer = std::dynamic_pointer_cast<nn::Layer>(object_at<nn::Module>(handle));
  if (!layer) fail(ErrorKind::Value, "this module only holds others, and has no forward");
  return layer;
}

}  // namespace wick::capi
