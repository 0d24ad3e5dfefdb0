// Weight norm and spectral norm. They apply to the weight of a `Linear` or a convolution, and have
// the results and the state dict keys of PyTorch's `torch.nn.utils.parametrizations`.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

namespace wick::nn {

struct WeightNormOptions {
  /// Each slice along this dimension has a magnitude of its own. With -1 the whole weight has one.
  std::int64_t dim = 0;
};

/// Makes the parameter of that dotted name `g * v / norm(v)`, which starts at its present value.
/// The magnitude `g` is a new parameter, so create the optimizer afterwards.
WICK_API void weight_norm(Module& module, std::string_view name = "weight",
                          const WeightNormOptions& options = {});

struct SpectralNormOptions {
  /// The steps of power iteration that each `forward` takes in training mode.
  std::int64_t n_power_iterations = 1;
  /// The least norm that a vector is divided by.
  double eps = 1e-12;
  /// The dimension of the outputs. The default is 1 for a transposed convolution, and otherwise 0.
  std::optional<std::int64_t> dim = {};
  std::optional<Generator> generator = {};
};

/// Divides the parameter of that dotted name by an estimate of its largest singular value.
WICK_API void spectral_norm(Module& module, std::string_view name = "weight",
                            const SpectralNormOptions& options = {});

/// What the layer computes with: the parameter of that dotted name, after its norm if it has one.
/// It takes no step of power iteration.
[[nodiscard]] WICK_API Tensor effective_parameter(const Module& module,
                                                  std::string_view name = "weight");

/// Makes each normalised parameter a plain one with its effective value. If a name is given, it
/// does so for that parameter alone. As in PyTorch, a spectral norm leaves the same tensor, and a
/// weight norm a new one, which an existing optimizer does not train.
WICK_API void remove_parametrizations(Module& module, std::string_view name = {});

}  // namespace wick::nn
