// Derivatives as functions, as in torch.autograd.functional. Each calls `function` once. They work
// under `NoGrad`, the inputs need not require a gradient, and no tensor's `grad` changes.
#pragma once

#include <wick/autograd.hpp>

#include <functional>
#include <vector>

namespace wick {

struct DerivativeOptions {
  /// Records the computation, so that the results can be differentiated.
  bool create_graph = false;
  /// Makes it an error if an output is independent of an input. Otherwise that derivative is zero.
  bool strict = false;
};

using TensorsFunction = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;
using UnaryTensorFunction = std::function<Tensor(const Tensor&)>;

/// Block [i][j] is the derivative of output i by input j, and has the sizes of that output followed
/// by those of that input. It takes one backward pass for each element of the outputs.
[[nodiscard]] WICK_API std::vector<std::vector<Tensor>> jacobian(
    const TensorsFunction& function, const std::vector<Tensor>& inputs,
    const DerivativeOptions& options = {});
[[nodiscard]] WICK_API Tensor jacobian(const UnaryTensorFunction& function, const Tensor& input,
                                       const DerivativeOptions& options = {});

/// `function` returns one number. Block [i][j] is its second derivative by inputs i and j.
[[nodiscard]] WICK_API std::vector<std::vector<Tensor>> hessian(
    const TensorFunction& function, const std::vector<Tensor>& inputs,
    const DerivativeOptions& options = {});
[[nodiscard]] WICK_API Tensor hessian(const UnaryTensorFunction& function, const Tensor& input,
                                      const DerivativeOptions& options = {});

/// A function's outputs, and the products of its Jacobian with a vector.
struct JacobianProducts {
  std::vector<Tensor> outputs;
  std::vector<Tensor> products;
};

struct JacobianProduct {
  Tensor output;
  Tensor product;
};

/// The vector-Jacobian product. `v` has a tensor like each output, and may be omitted if the output
/// is one number. There is a product like each input.
[[nodiscard]] WICK_API JacobianProducts vjp(const TensorsFunction& function,
                                            const std::vector<Tensor>& inputs,
                                            const std::vector<Tensor>& v = {},
                                            const DerivativeOptions& options = {});
[[nodiscard]] WICK_API JacobianProduct vjp(const UnaryTensorFunction& function, const Tensor& input,
                                           const OptionalTensor& v = {},
                                           const DerivativeOptions& options = {});

/// The Jacobian-vector product, by two backward passes. `v` has a tensor like each input, and may
/// be omitted if the input is one number. There is a product like each output.
[[nodiscard]] WICK_API JacobianProducts jvp(const TensorsFunction& function,
                                            const std::vector<Tensor>& inputs,
                                            const std::vector<Tensor>& v = {},
                                            const DerivativeOptions& options = {});
[[nodiscard]] WICK_API JacobianProduct jvp(const UnaryTensorFunction& function, const Tensor& input,
                                           const OptionalTensor& v = {},
                                           const DerivativeOptions& options = {});

}  // namespace wick
