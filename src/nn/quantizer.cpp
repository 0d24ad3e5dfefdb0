#include "nn/quantizer.hpp"

#include <wick/nn/linear.hpp>
#include <wick/runtime.hpp>

#include "nn/parametrization.hpp"
#include "nn/running.hpp"
#include "ops/quantized.hpp"

namespace wick {

std::optional<BlockFormat> detail::Quantizer::replace(Tensor& weight, bool transposed) {
  const std::optional<BlockFormat> format =
      fitting_format(std::get<BlockFormat>(kind_), weight.size(transposed ? 0 : 1));
  if (!format) return {};
  Tensor& blocks = made_[{&impl(weight), transposed}];
  if (!blocks.defined()) blocks = quantize_blocks(transposed ? t(weight) : weight, *format);
  weight = blocks;
  return format;
}

namespace nn {

std::string weight_name(std::optional<BlockFormat> format) {
  return format ? text("weight_{}", block_info(*format).name) : "weight";
}

int64_t columns_of(const Tensor& blocks, BlockFormat format) {
  const BlockInfo info = block_info(format);
  return blocks.size(1) / info.bytes * info.weights;
}

void Module::quantize(Quantization kind) {
  const Op op("quantize");
  const NoGrad no_grad;
  detail::Quantizer quantizer(kind);
  if (const DType* dtype = std::get_if<DType>(&kind); dtype != nullptr && *dtype != DType::Int8)
    fail(ErrorKind::DType, "the dtype must be int8, not {}", *dtype);
  // Only the modules are kept from the tree, so that each old weight is freed once it is replaced.
  std::vector<Module*> modules;
  for (const Members::Member& member : tree()) {
    if (member.module != nullptr) {
      modules.push_back(member.module);
      if (dynamic_cast<const Linear*>(member.module) != nullptr)
        check_not_parametrized(*member.module, member.name);
    } else if (quantizer.makes_blocks() && !member.is_buffer && member.tensor.dim() == 2) {
      // Failing halfway would leave a model of mixed dtypes, which cannot run.
      check_quantizable(member.tensor, text(R"("{}")", member.name));
    }
  }
  {
    const Exclusive exclusive(*this);
    for (Module* module : modules) module->quantize_own(quantizer);
  }
  if (quantizer.makes_blocks()) {
    // An embedding of blocks gives float32, which the next layer must take.
    convert(
        [](const Tensor& x) { return is_floating_point(x.dtype()) ? x.to(DType::Float32) : x; });
  }
  // Otherwise the old weights' memory would stay unused in the allocator's cache.
  empty_cache();
}

}  // namespace nn
}  // namespace wick
