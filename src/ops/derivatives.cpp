// Derivatives as functions, on top of `grad`. No `Op` is open while the user's function or a
// backward pass runs, because it would rename their nodes and errors, and suspend autocast.
#include <wick/derivatives.hpp>

#include <algorithm>

#include "ops/op.hpp"

namespace wick {
namespace {

/// One call of a function, with recording on, and the backward passes through it.
class Differentiation {
 public:
  Differentiation(const char* name, const TensorsFunction& function,
                  const std::vector<Tensor>& inputs, const DerivativeOptions& options)
      : name_(name), options_(options) {
    if (!function) fail(ErrorKind::Value, "{}: the function is empty", name);
    if (inputs.empty()) fail(ErrorKind::Value, "{}: there must be at least one input", name);
    for (const Tensor& x : inputs) {
      const Op op(name);
      if (!is_inexact(x.dtype()))
        fail(ErrorKind::DType, "input {} must be floating or complex, not {}", inputs_.size(),
             x.dtype());
      // Each input gets a node of its own, even if it is given twice or the function captures it.
      inputs_.push_back(options.create_graph && x.requires_grad() ? view(x, x.shape())
                                                                  : detach(x).requires_grad_());
    }
    outputs_ = function(inputs_);
    if (outputs_.empty() || !std::ranges::all_of(outputs_, &Tensor::defined))
      fail(ErrorKind::Value, "{}: the function must return tensors, and no undefined one", name);
    for (std::size_t i = 0; i < outputs_.size() && options.strict; ++i) {
      if (!outputs_[i].requires_grad()) fail_strict(text("output {} depends on no input", i));
    }
  }

  [[nodiscard]] std::vector<std::vector<Tensor>> jacobian_blocks() const {
    std::vector<std::vector<Tensor>> blocks;
    for (std::size_t i = 0; i < outputs_.size(); ++i) blocks.push_back(blocks_of_output(i));
    return blocks;
  }

  [[nodiscard]] JacobianProducts vector_times_jacobian(const std::vector<Tensor>& v) const {
    std::vector<Tensor> products =
        pull_back(outputs_, inputs_, checked(v, outputs_, "output"), options_.create_graph);
    for (std::size_t j = 0; j < products.size(); ++j)
      products[j] =
          or_zeros(products[j], inputs_[j], [&] { return text("the outputs by input {}", j); });
    return with_outputs(std::move(products));
  }

  /// The product of a vector u with the Jacobian is linear in u, so differentiating it by u, with
  /// `v` as the upstream gradient, gives the product of the Jacobian with `v`.
  [[nodiscard]] JacobianProducts jacobian_times_vector(const std::vector<Tensor>& v) const {
    const std::vector<Tensor> directions = checked(v, inputs_, "input");
    std::vector<Tensor> u;
    for (const Tensor& y : outputs_) {
      // An integer output has no gradient, so its u is never used, but it must be differentiable.
      u.push_back((y.requires_grad() ? zeros_like(y) : zeros({})).requires_grad_());
    }
    const std::vector<Tensor> pulled = pull_back(outputs_, inputs_, u, true);
    for (std::size_t j = 0; j < pulled.size() && options_.strict; ++j) {
      if (!pulled[j].defined()) fail_strict(text("no output depends on input {}", j));
    }
    std::vector<Tensor> products = pull_back(pulled, u, directions, options_.create_graph);
    for (std::size_t i = 0; i < products.size(); ++i)
      products[i] =
          or_zeros(products[i], outputs_[i], [&] { return text("output {} by the inputs", i); });
    return with_outputs(std::move(products));
  }

 private:
  /// `grad`, for those of `from` that have a history. A result is undefined where it is zero.
  static std::vector<Tensor> pull_back(const std::vector<Tensor>& from,
                                       const std::vector<Tensor>& to,
                                       const std::vector<Tensor>& upstream, bool create_graph) {
    std::vector<Tensor> roots;
    GradOptions options{.retain_graph = true, .create_graph = create_graph, .allow_unused = true};
    for (std::size_t i = 0; i < from.size(); ++i) {
      if (!from[i].defined() || !from[i].requires_grad()) continue;
      roots.push_back(from[i]);
      options.grad_outputs.push_back(upstream[i]);
    }
    return roots.empty() ? std::vector<Tensor>(to.size()) : grad(roots, to, options);
  }

  [[nodiscard]] std::vector<Tensor> blocks_of_output(std::size_t i) const {
    const Tensor& y = outputs_[i];
    if (is_complex(y.dtype())) {
      fail(ErrorKind::DType,
           "{}: cannot differentiate the {} elements of output {}: use view_as_real", name_,
           y.dtype(), i);
    }
    const Tensor flat = reshape(y, {y.numel()});
    std::vector<std::vector<Tensor>> rows(inputs_.size());
    for (int64_t k = 0; k < y.numel(); ++k) {
      const std::vector<Tensor> row =
          pull_back({flat[k]}, inputs_, {Tensor()}, options_.create_graph);
      for (std::size_t j = 0; j < row.size(); ++j)
        rows[j].push_back(
            or_zeros(row[j], inputs_[j], [&] { return text("output {} by input {}", i, j); }));
    }
    std::vector<Tensor> blocks;
    for (const Tensor& x : inputs_) {
      Shape shape = y.shape();
      for (const int64_t size : x.shape()) shape.push_back(size);
      blocks.push_back(y.numel() == 0 ? zeros(shape, {x.dtype(), x.device()})
                                      : reshape(stack(rows[blocks.size()]), shape));
    }
    return blocks;
  }

  [[nodiscard]] std::vector<Tensor> checked(const std::vector<Tensor>& v,
                                            const std::vector<Tensor>& like,
                                            const char* noun) const {
    const Op op(name_);
    if (v.empty() && like.size() == 1 && like[0].numel() == 1) return {ones_like(like[0])};
    if (v.size() != like.size()) {
      fail(ErrorKind::Value, "v has {} tensors for {} {}s: only one number can go without",
           v.size(), like.size(), noun);
    }
    for (std::size_t i = 0; i < v.size(); ++i) {
      if (v[i].shape() != like[i].shape())
        fail(ErrorKind::Shape, "v is {} for {} {}, which is {}", v[i].shape(), noun, i,
             like[i].shape());
    }
    return v;
  }

  /// `which` names the derivative for an error.
  template <class Name>
  [[nodiscard]] Tensor or_zeros(const Tensor& derivative, const Tensor& like,
                                const Name& which) const {
    if (options_.strict && !derivative.defined())
      fail_strict(text("the derivative of {} is always zero", which()));
    if (options_.strict && options_.create_graph && !derivative.requires_grad())
      fail_strict(text("the derivative of {} is a constant", which()));
    if (derivative.defined()) return derivative;
    // With create_graph, a caller may go on to call backward on any result.
    return zeros_like(like).requires_grad_(options_.create_graph && is_inexact(like.dtype()));
  }

  [[nodiscard]] JacobianProducts with_outputs(std::vector<Tensor> products) const {
    std::vector<Tensor> outputs = outputs_;
    if (!options_.create_graph) {
      for (Tensor& y : outputs) y = detach(y);
      for (Tensor& product : products) product = detach(product);
    }
    return {std::move(outputs), std::move(products)};
  }

  [[noreturn]] void fail_strict(const std::string& finding) const {
    fail(ErrorKind::Autograd, "{}: {}, which strict does not allow", name_, finding);
  }

  GradMode recording_{true};
  const char* name_;
  DerivativeOptions options_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
};

/// An empty function stays empty, so that it is reported.
TensorsFunction on_lists(const UnaryTensorFunction& function) {
  if (!function) return {};
  return [&](const std::vector<Tensor>& inputs) { return std::vector{function(inputs[0])}; };
}

std::vector<Tensor> list_of_optional(const Tensor& v) {
  return v.defined() ? std::vector{v} : std::vector<Tensor>();
}

std::vector<std::vector<Tensor>> hessian_blocks(const TensorsFunction& function,
                                                const std::vector<Tensor>& inputs,
                                                const DerivativeOptions& options) {
  const auto gradient = [&](const std::vector<Tensor>& at) {
    const auto one_number = [&](const std::vector<Tensor>& given) {
      std::vector<Tensor> y = function(given);
      if (y[0].defined() && (y[0].numel() != 1 || is_complex(y[0].dtype()))) {
        fail(ErrorKind::Shape, "hessian: the function must return one real number, not {} of {}",
             y[0].dtype(), y[0].shape());
      }
      return y;
    };
    const Differentiation first("hessian", one_number, at, {true, options.strict});
    return first.vector_times_jacobian({}).products;
  };
  if (!function) fail(ErrorKind::Value, "hessian: the function is empty");
  return Differentiation("hessian", gradient, inputs, options).jacobian_blocks();
}

}  // namespace

std::vector<std::vector<Tensor>> jacobian(const TensorsFunction& function,
                                          const std::vector<Tensor>& inputs,
                                          const DerivativeOptions& options) {
  return Differentiation("jacobian", function, inputs, options).jacobian_blocks();
}

Tensor jacobian(const UnaryTensorFunction& function, const Tensor& input,
                const DerivativeOptions& options) {
  return jacobian(on_lists(function), std::vector{input}, options)[0][0];
}

std::vector<std::vector<Tensor>> hessian(const TensorFunction& function,
                                         const std::vector<Tensor>& inputs,
                                         const DerivativeOptions& options) {
  const auto listing = [&](const std::vector<Tensor>& at) { return std::vector{function(at)}; };
  return hessian_blocks(function ? TensorsFunction(listing) : nullptr, inputs, options);
}

Tensor hessian(const UnaryTensorFunction& function, const Tensor& input,
               const DerivativeOptions& options) {
  return hessian_blocks(on_lists(function), {input}, options)[0][0];
}

JacobianProducts vjp(const TensorsFunction& function, const std::vector<Tensor>& inputs,
                     const std::vector<Tensor>& v, const DerivativeOptions& options) {
  return Differentiation("vjp", function, inputs, options).vector_times_jacobian(v);
}

JacobianProduct vjp(const UnaryTensorFunction& function, const Tensor& input,
                    const OptionalTensor& v, const DerivativeOptions& options) {
  const auto all = vjp(on_lists(function), std::vector{input}, list_of_optional(v), options);
  return {all.outputs[0], all.products[0]};
}

JacobianProducts jvp(const TensorsFunction& function, const std::vector<Tensor>& inputs,
                     const std::vector<Tensor>& v, const DerivativeOptions& options) {
  return Differentiation("jvp", function, inputs, options).jacobian_times_vector(v);
}

JacobianProduct jvp(const UnaryTensorFunction& function, const Tensor& input,
                    const OptionalTensor& v, const DerivativeOptions& options) {
  const auto all = jvp(on_lists(function), std::vector{input}, list_of_optional(v), options);
  return {all.outputs[0], all.products[0]};
}

}  // namespace wick
