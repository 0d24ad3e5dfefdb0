// ONNX Runtime's attention and LSTM with quantized weights. Only their products are in integers.
#include "models/onnx/operators/heads.hpp"
#include "models/onnx/operators/recurrent_cells.hpp"
#include "models/onnx/quantized/integer_layers.hpp"

namespace wick::onnx {
namespace {

Values quantized_attention(const Call& c) {
  const Tensor qkv = integer_product(on_cpu(c, 0), {on_cpu(c, 3), on_cpu(c, 6)}, on_cpu(c, 1),
                                     {on_cpu(c, 4), on_cpu(c, 7)}, on_cpu(c, 2));
  return attend_projected(c, qkv.to(c[0].device()), {.mask = 5, .past = 8});
}

/// The whole input is quantized at once, and the state at each step.
Values quantized_lstm(const Call& c) {
  return recur(c, 4, [&](const Tensor& x, int64_t direction, bool of_state) {
    const auto own = [&](std::size_t input) { return c.given(input).to(Device::cpu())[direction]; };
    const std::size_t scale = of_state ? 10 : 8;
    const auto [levels, scaling] = dynamically_quantized(x.to(Device::cpu()));
    return integer_product(levels, scaling, own(of_state ? 2 : 1), {own(scale), own(scale + 1)})
        .to(x.device());
  });
}

}  // namespace

Operators quantized_contrib_operators() {
  return {
      {"com.microsoft.QAttention", 9,
       "do_rotary=0 mask_filter_value num_heads past_present_share_buffer=0 scale unidirectional",
       quantized_attention},
      {"com.microsoft.DynamicQuantizeLSTM", 12, WICK_RECURRENT_ATTRIBUTES "input_forget",
       quantized_lstm},
  };
}

}  // namespace wick::onnx
