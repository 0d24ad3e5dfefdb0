#pragma once

#include <wick/tensor.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wick {

/// Whether autograd records the ops that this thread runs.
[[nodiscard]] WICK_API bool is_grad_enabled();

/// Enables or disables gradient recording on this thread until the guard is destroyed.
class WICK_API GradMode : detail::Pinned {
 public:
  [[nodiscard]] explicit GradMode(bool enabled);
  ~GradMode();

 private:
  bool previous_;
};

/// Disables gradient recording on this thread until the guard is destroyed.
class NoGrad : GradMode {
 public:
  [[nodiscard]] NoGrad() : GradMode(false) {}
};

struct GradOptions {
  /// The gradient of each output. It may be omitted for an output with a single element.
  std::vector<Tensor> grad_outputs = {};
  std::optional<bool> retain_graph = {};
  bool create_graph = false;
  /// Gives an undefined tensor, not an error, for an input that the outputs do not depend on.
  bool allow_unused = false;
};

/// Returns the gradient of the outputs' sum with respect to each input. An output with several
/// elements needs a gradient to start from. It does not accumulate into any tensor's `grad`.
[[nodiscard]] WICK_API std::vector<Tensor> grad(const std::vector<Tensor>& outputs,
                                                const std::vector<Tensor>& inputs,
                                                const GradOptions& options = {});

template <std::same_as<Tensor> T>
[[nodiscard]] std::vector<Tensor> grad(const T& output, const std::vector<Tensor>& inputs,
                                       const GradOptions& options = {}) {
  return grad(std::vector<Tensor>{output}, inputs, options);
}

/// Carries state from the forward pass of one `Function` call to its backward pass.
class WICK_API FunctionContext : detail::Pinned {
 public:
  /// Saves tensors for the backward pass. Unlike tensors captured by a lambda, they are checked for
  /// in-place changes, are freed after use, and support higher-order gradients.
  void save_for_backward(std::vector<Tensor> tensors) { saved_ = std::move(tensors); }
  [[nodiscard]] const std::vector<Tensor>& saved_tensors() const { return saved_; }
  [[nodiscard]] std::size_t input_count() const { return needs_.size(); }
  [[nodiscard]] bool needs_input_grad(std::size_t input) const;

 private:
  friend class Function;
  FunctionContext() = default;

  std::vector<Tensor> saved_;
  std::vector<bool> needs_;
};

/// An op with a hand-written gradient.
class WICK_API Function {
 public:
  using Pass = std::function<std::vector<Tensor>(FunctionContext&, const std::vector<Tensor>&)>;

  /// `forward` maps inputs to outputs with gradient recording disabled, and must not modify its
  /// inputs. `backward` takes one gradient for each output and returns one for each input. An
  /// undefined gradient means zero.
  Function(std::string name, Pass forward, Pass backward);

  [[nodiscard]] std::vector<Tensor> apply(const std::vector<Tensor>& inputs) const;

 private:
  struct Definition;
  std::shared_ptr<const Definition> definition_;
};

/// Activation checkpointing: calls `function` and discards the tensors that it saved for backward.
/// The backward pass recomputes them by calling it again, with the same random numbers and autocast
/// state. So `function` must run the same ops each time and must not modify its inputs, and
/// anything it captures must stay alive until the backward pass.
[[nodiscard]] WICK_API std::vector<Tensor> checkpoint(
    std::function<std::vector<Tensor>(const std::vector<Tensor>&)> function,
    const std::vector<Tensor>& inputs);

/// Activation checkpointing for a function with one input and one output.
[[nodiscard]] WICK_API Tensor checkpoint(std::function<Tensor(const Tensor&)> function,
                                         const Tensor& input);

struct GradcheckOptions {
  double eps = 1e-6;
  double atol = 1e-5;
  double rtol = 1e-3;
  /// If false, a mismatch returns false instead of throwing an error that describes it.
  bool raise_exception = true;
};

using TensorFunction = std::function<Tensor(const std::vector<Tensor>&)>;

/// Checks the gradient of `function` against central finite differences, element by element. Each
/// input that requires a gradient is checked, and must be float64 or complex128.
WICK_API bool gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                        const GradcheckOptions& options = {});

/// Like `gradcheck`, but checks second-order gradients.
WICK_API bool gradgradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                            const GradcheckOptions& options = {});

}  // namespace wick
