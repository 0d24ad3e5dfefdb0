// Checks the Jacobian that backward gives against central finite differences.
#include <wick/from_values.hpp>

#include <complex>

#include "ops/op.hpp"

namespace wick {
namespace {

using Complex = std::complex<double>;
using Values = std::vector<Complex>;

// A complex element counts as two real numbers: number i is part i % parts of element i / parts.
struct RealNumbers {
  explicit RealNumbers(const Tensor& x)
      : parts(is_complex(x.dtype()) ? 2 : 1), count(parts * x.numel()) {}

  [[nodiscard]] double get(const Values& values, int64_t i) const {
    return i % parts == 0 ? values[i / parts].real() : values[i / parts].imag();
  }
  [[nodiscard]] Values nudged(Values values, int64_t i, double by) const {
    values[i / parts] += i % parts == 0 ? Complex(by, 0) : Complex(0, by);
    return values;
  }
  [[nodiscard]] std::string name(int64_t i) const {
    return text("{}element {}", i % parts == 0 ? "" : "the imaginary part of ", i / parts);
  }

  int64_t parts;
  int64_t count;
};

/// A new leaf that holds `values`. It has the strides of `like`, unless those overlap.
Tensor leaf_like(const Tensor& like, const Values& values) {
  const TensorOptions options{like.dtype(), like.device()};
  const Tensor x = may_overlap_itself(impl(like).layout)
                       ? empty(like.shape(), options)
                       : empty_strided(like.shape(), like.strides(), options);
  return copy_(x, from_blob(values.data(), like.shape())).requires_grad_();
}

/// Replaces each input that requires a gradient with a new leaf, and returns their indices.
std::vector<std::size_t> make_leaves(std::vector<Tensor>& inputs) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].defined() || !inputs[i].requires_grad()) continue;
    if (real_dtype(inputs[i].dtype()) != DType::Float64) {
      fail(ErrorKind::DType,
           "gradcheck: input {} is {}, but differences need float64 or complex128", i,
           inputs[i].dtype());
    }
    inputs[i] = leaf_like(inputs[i], inputs[i].to_vector<Complex>());
    places.push_back(i);
  }
  if (places.empty()) fail(ErrorKind::Value, "gradcheck: no input requires a gradient");
  return places;
}

/// The gradient of `x`, with zeros where the graph does not reach it.
Tensor gradient_or_zeros(const Tensor& y, const Tensor& x, const Tensor& upstream,
                         bool create_graph) {
  const GradOptions options{{upstream}, true, create_graph, true};
  const Tensor found = y.requires_grad() ? grad(y, {x}, options)[0] : Tensor();
  return found.defined() ? found : zeros_like(x);
}

/// Describes the first entry of one input's Jacobian that is wrong, if there is any.
std::optional<std::string> find_mismatch(const TensorFunction& function, std::vector<Tensor> inputs,
                                         std::size_t place, const GradcheckOptions& options) {
  const Tensor x = inputs[place];
  const Tensor y = function(inputs);
  if (!is_inexact(y.dtype()))
    fail(ErrorKind::DType, "gradcheck: the function gives {}, which has no gradient", y.dtype());
  const RealNumbers causes(x);
  const RealNumbers effects(y);
  std::vector<Values> analytic;
  for (int64_t j = 0; j < effects.count; ++j) {
    const Tensor upstream = detach(leaf_like(y, effects.nudged(Values(y.numel()), j, 1)));
    analytic.push_back(gradient_or_zeros(y, x, upstream, false).to_vector<Complex>());
  }

  const Values centre = x.to_vector<Complex>();
  const auto result_at = [&](int64_t i, double by) {
    inputs[place] = leaf_like(x, causes.nudged(centre, i, by));
    return function(inputs).to_vector<Complex>();
  };
  for (int64_t i = 0; i < causes.count; ++i) {
    const Values above = result_at(i, options.eps);
    const Values below = result_at(i, -options.eps);
    if (std::ssize(above) != y.numel() || std::ssize(below) != y.numel())
      return "the result's size depends on the values";
    for (int64_t j = 0; j < effects.count; ++j) {
      const double expected = (effects.get(above, j) - effects.get(below, j)) / (2 * options.eps);
      const double actual = causes.get(analytic[j], i);
      if (std::abs(actual - expected) <= options.atol + options.rtol * std::abs(expected)) continue;
      return text(
          "the slope of {} of the result in {} of input {} is {} by backward, but {} by "
          "differences",
          effects.name(j), causes.name(i), place, actual, expected);
    }
  }
  return std::nullopt;
}

}  // namespace

bool gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
               const GradcheckOptions& options) {
  const GradMode recording(true);
  std::vector<Tensor> leaves = inputs;
  for (const std::size_t place : make_leaves(leaves)) {
    const std::optional<std::string> mismatch = find_mismatch(function, leaves, place, options);
    if (mismatch && options.raise_exception) fail(ErrorKind::Autograd, "gradcheck: {}", *mismatch);
    if (mismatch) return false;
  }
  return true;
}

bool gradgradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                   const GradcheckOptions& options) {
  const GradMode recording(true);
  std::vector<Tensor> leaves = inputs;
  const std::vector<std::size_t> places = make_leaves(leaves);
  // The upstream gradient is one more input, so that the derivative by it is checked too.
  leaves.push_back(
      randn_like(function(leaves), {.generator = Generator(0), .requires_grad = true}));
  const auto gradients = [&](const std::vector<Tensor>& all) {
    const Tensor y = function({all.begin(), all.end() - 1});
    std::vector<Tensor> pieces;
    pieces.reserve(places.size());
    for (const std::size_t place : places)
      pieces.push_back(flatten(gradient_or_zeros(y, all[place], all.back(), true)));
    return cat(pieces);
  };
  return gradcheck(gradients, leaves, options);
}

}  // namespace wick
