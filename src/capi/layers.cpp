#include "capi/layers.hpp"

#include <wick/nn.hpp>

#include "capi/makers.hpp"
#include "capi/shared_layers.hpp"

namespace wick::capi {
namespace {

std::shared_ptr<nn::Module> make_sequential(wick_values arguments) {
  const Op op("Sequential");
  std::vector<wick_handle> layers;
  bind_arguments(arguments, needed("layers", layers));
  auto sequence = std::make_shared<nn::Sequential>();
  for (const wick_handle handle : layers) {
    const auto layer = layer_at(handle);
    share_layer(layer);
    sequence->push_back(layer);
  }
  return sequence;
}

template <class T>
Tensor input_with(wick_values arguments, const Binding<T>& choice) {
  Tensor x;
  as_forward([&] { bind_arguments(arguments, needed("x", x), choice); });
  return x;
}

}  // namespace

std::shared_ptr<nn::Module> make_module(const char* kind, wick_values arguments) {
  if (required_text(kind, "the kind") == "Sequential") return make_sequential(arguments);
  return make_by_name(layer_makers(), "layer", kind, arguments);
}

std::vector<Tensor> call_module(const nn::Module& module, wick_values arguments) {
  // For max pools and transposed convolutions, an option chooses between two forms of `forward`.
  if (const auto* pool = dynamic_cast<const nn::MaxPoolBase*>(&module)) {
    bool return_indices = false;
    const Tensor x = input_with(arguments, option("return_indices", return_indices));
    if (!return_indices) return {(*pool)(x)};
    const auto [values, indices] = pool->forward_with_indices(x);
    return {values, indices};
  }
  if (const auto* transposed = dynamic_cast<const nn::ConvTransposeBase*>(&module)) {
    Ints output_size;
    const Tensor x = input_with(arguments, option("output_size", output_size));
    return {output_size.empty() ? (*transposed)(x) : (*transposed)(x, output_size)};
  }
  return call_forward(module, arguments);
}

std::shared_ptr<nn::Layer> layer_at(wick_module handle) {
  auto layer = std::dynamic_pointer_cast<nn::Layer>(object_at<nn::Module>(handle));
  if (!layer) fail(ErrorKind::Value, "this module has no forward from one tensor to one");
  return layer;
}

}  // namespace wick::capi
