#pragma once

#include <wick/tensor.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wick {

/// Whether this thread records ops for backward.
[[nodiscard]] WICK_API bool is_grad_enabled();

/// Turns recording on or off for this thread while it lives.
class WICK_API GradMode : detail::Pinned {
 public:
  [[nodiscard]] explicit GradMode(bool enabled);
  ~GradMode();

 private:
  bool previous_;
};

/// Turns recording off for this thread while it lives.
class NoGrad : GradMode {
 public:
  [[nodiscard]] NoGrad() : GradMode(false) {}
};

struct GradOptions {
  /// The gradient of each output. One that has a single element may go without.
  std::vector<Tensor> grad_outputs = {};
  std::optional<bool> retain_graph = {};
  bool create_graph = false;
  /// Gives an undefined tensor, not an error, for an input that the outputs do not depend on.
  bool allow_unused = false;
};

/// The gradient of the outputs' sum with respect to each input. No tensor's `grad` changes.
[[nodiscard]] WICK_API std::vector<Tensor> grad(const std::vector<Tensor>& outputs,
                                                const std::vector<Tensor>& inputs,
                                                const GradOptions& options = {});

template <std::same_as<Tensor> T>
[[nodiscard]] std::vector<Tensor> grad(const T& output, const std::vector<Tensor>& inputs,
                                       const GradOptions& options = {}) {
  return grad(std::vector<Tensor>{output}, inputs, options);
}

/// What one call of a `Function` passes from its forward to its backward.
class WICK_API FunctionContext : detail::Pinned {
 public:
  /// Keeps tensors for backward. Unlike a lambda's captures, they are checked for changes, freed
  /// after use, and differentiable to any order.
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

  /// `forward` maps inputs to outputs, unrecorded, and must not change its inputs. `backward` maps
  /// one gradient for each output to one for each input, where undefined means zero.
  Function(std::string name, Pass forward, Pass backward);

  [[nodiscard]] std::vector<Tensor> apply(const std::vector<Tensor>& inputs) const;

 private:
  struct Definition;
  std::shared_ptr<const Definition> definition_;
};

/// Calls `function`, and drops what it saved for backward. Backward calls it once more to get that
/// back, with the same random draws and autocast, so it must do the same ops each time. It must not
/// change its inputs, and what it refers to must last until backward.
[[nodiscard]] WICK_API std::vector<Tensor> checkpoint(
    std::function<std::vector<Tensor>(const std::vector<Tensor>&)> function,
    const std::vector<Tensor>& inputs);

/// The same, from one tensor to one.
[[nodiscard]] WICK_API Tensor checkpoint(std::function<Tensor(const Tensor&)> function,
                                         const Tensor& input);

struct GradcheckOptions {
  double eps = 1e-6;
  double atol = 1e-5;
  double rtol = 1e-3;
  /// With false, a mismatch returns false instead of throwing an error that describes it.
  bool raise_exception = true;
};

using TensorFunction = std::function<Tensor(const std::vector<Tensor>&)>;

/// Compares the gradient of `function` with central differences, element by element, for each
/// input that requires a gradient. Those must be float64 or complex128.
WICK_API bool gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                        const GradcheckOptions& options = {});

/// The same for the gradient of the gradient.
WICK_API bool gradgradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                            const GradcheckOptions& options = {});

}  // namespace wick
