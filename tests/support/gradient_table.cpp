#include "support/gradient_table.hpp"

namespace wick {

void PrintTo(const GradientRow& row, std::ostream* stream) { *stream << row.name; }

Tensor on_a_view(const Tensor& x, const std::function<void(const Tensor&)>& change) {
  Tensor whole = x.clone();
  change(whole.narrow(1, 1, 2));
  return whole;
}

void check_gradients(const GradientRow& row) {
  for (const DType dtype : {DType::Float64, DType::Complex128}) {
    if (is_complex(dtype) && row.domain != AlsoComplex) continue;
    for (const bool transposed : {false, true}) {
      Inputs inputs;
      for (const Shape& shape : row.shapes) {
        Tensor x = randn(shape, {.dtype = dtype});
        // Differences are no guide next to a pole.
        x = row.domain == Positive ? x.abs() + 0.5 : x + 0.1 * x / x.abs();
        if (transposed) x = x.transpose(0, -1).contiguous().transpose(0, -1);
        inputs.push_back(x.requires_grad_());
      }
      const GradcheckOptions tight{.atol = 1e-6, .rtol = 1e-5};
      EXPECT_TRUE(gradcheck(row.function, inputs, tight));
      EXPECT_TRUE(gradgradcheck(row.function, inputs, tight));
      // The composed gradients, which create_graph uses, must be the fused ones.
      const Tensor y = row.function(inputs);
      const Tensor upstream = randn_like(y);
      const Inputs composed = grad(y, inputs, {{upstream}, true, true});
      const Inputs fused = grad(y, inputs, {{upstream}});
      for (std::size_t i = 0; i < inputs.size(); ++i)
        EXPECT_TRUE(allclose(composed[i], fused[i], {1e-10, 1e-12}));
    }
  }
}

}  // namespace wick
