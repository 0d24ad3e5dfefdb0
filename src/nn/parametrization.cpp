// Weight norm (Salimans and Kingma, 2016) and spectral norm (Miyato et al., 2018). The effective
// weight is a temporary of each `forward`, so a module in eval mode is never written to.
#include "nn/parametrization.hpp"

#include <wick/nn/convolution.hpp>
#include <wick/nn/parametrizations.hpp>

#include <algorithm>
#include <array>

#include "autograd/activation_checkpointing.hpp"
#include "nn/members_access.hpp"
#include "nn/running.hpp"
#include "nn/summary.hpp"
#include "ops/op.hpp"

namespace wick::nn {
namespace {

using detail::MembersAccess;
using detail::Parametrization;

constexpr std::string_view kParametrizations = "parametrizations.";
/// PyTorch takes this many steps at the start, so that eval mode has a usable estimate at once.
constexpr int64_t kFirstPowerIterations = 15;

/// The weight as a matrix, with a row for each slice along `dim`.
Tensor slices_as_rows(const Tensor& weight, int64_t dim) {
  return flatten(unsqueeze(movedim(weight, dim, 0), -1), 1);
}

/// The norm of each slice along `dim`, in a shape that broadcasts, or with -1 that of the whole.
Tensor slice_norms(const Tensor& weight, int64_t dim) {
  if (dim == -1) return vector_norm(weight);
  Shape shape;
  for (int64_t i = 0; i < weight.dim(); ++i) shape.push_back(i == dim ? weight.size(i) : 1);
  return reshape(vector_norm(slices_as_rows(weight, dim), 2, 1), shape);
}

Tensor unit_vector(const Tensor& x, double eps) { return normalize(x, 2, 0, {eps}); }

void iterate_power(const Parametrization& norm, const Tensor& matrix, int64_t steps) {
  const NoGrad no_grad;
  Tensor u;
  Tensor v = widened(norm.v);
  for (int64_t step = 0; step < steps; ++step) {
    u = unit_vector(mv(matrix, v), norm.eps);
    v = unit_vector(conj(mv(t(matrix), conj(u))), norm.eps);
  }
  copy_(norm.u, u);
  copy_(norm.v, v);
}

/// A parameter, under the name that it has without a parametrization.
struct NamedParameter {
  std::string name;
  Module* owner;
  MembersAccess::Member member;
  /// Null if it has none.
  std::shared_ptr<Parametrization> norm;
};

std::string original_name(const Parametrization& norm) {
  return text("{}{}.original{}", kParametrizations, norm.name, norm.is_weight_norm() ? "1" : "");
}

std::vector<NamedParameter> plain_parameters(const Module& root) {
  std::vector<NamedParameter> found;
  for (const MembersAccess::Member& layer : MembersAccess::tree(root)) {
    if (layer.module == nullptr) continue;
    for (MembersAccess::Member& member : MembersAccess::own_members(*layer.module)) {
      if (member.module != nullptr || member.is_buffer) continue;
      std::shared_ptr<Parametrization> norm;
      for (const auto& each : MembersAccess::parametrizations(*layer.module)) {
        if (original_name(*each) == member.name) norm = each;
      }
      if (norm) member.name = norm->name;
      found.push_back({layer.name + member.name, layer.module, member, norm});
    }
  }
  return found;
}

NamedParameter plain_parameter(const Module& root, std::string_view name) {
  for (const NamedParameter& parameter : plain_parameters(root)) {
    if (parameter.name == name) return parameter;
  }
  fail(ErrorKind::Value, R"(the module has no parameter "{}")", name);
}

NamedParameter parameter_to_normalize(const Module& root, std::string_view name) {
  NamedParameter parameter = plain_parameter(root, name);
  if (parameter.norm)
    fail(ErrorKind::Value, R"("{}" has a weight norm or a spectral norm already)", name);
  if (!parameter.member.is_parametrizable) {
    fail(
        ErrorKind::Value,
        R"({} reads "{}" directly. Only the weight of a Linear or a convolution, and what a module )"
        "registers with Members::parametrizable, can be normalised",
        kind_of(*parameter.owner), name);
  }
  const Tensor& weight = parameter.member.tensor;
  if (!is_inexact(weight.dtype()))
    fail(ErrorKind::DType, R"("{}" must be floating or complex, not {})", name, weight.dtype());
  return parameter;
}

void install(Module& owner, Parametrization norm) {
  const MembersAccess::Exclusive exclusive(owner);
  MembersAccess::parametrizations(owner).push_back(
      std::make_shared<Parametrization>(std::move(norm)));
}

}  // namespace

void Module::list_members(Members& own) {
  members(own);
  // As in PyTorch, a parametrization's tensors follow the module's plain ones.
  for (const auto& norm : parametrizations_) {
    const std::string prefix = text("{}{}.", kParametrizations, norm->name);
    own(prefix + "original0", norm->magnitude);
    if (const auto plain = std::ranges::find(own.members_, norm->name, &Members::Member::name);
        plain != own.members_.end()) {
      plain->name = original_name(*norm);
      std::rotate(plain, plain + 1, own.members_.end());
    }
    own.buffer(prefix + "0._u", norm->u);
    own.buffer(prefix + "0._v", norm->v);
  }
}

Tensor Module::effective(std::string_view name, const Tensor& parameter) const {
  for (const auto& norm : parametrizations_) {
    if (norm->name == name) return norm->apply(parameter, training());
  }
  return parameter;
}

void weight_norm(Module& module, std::string_view name, const WeightNormOptions& options) {
  const Op op("weight_norm");
  const NamedParameter parameter = parameter_to_normalize(module, name);
  const Tensor& weight = parameter.member.tensor;
  const int64_t dim = options.dim == -1 ? -1 : wrap_dim(options.dim, weight.dim());
  const Tensor magnitude =
      to(slice_norms(widened(detach(weight)), dim), real_dtype(weight.dtype()));
  install(*parameter.owner,
          {parameter.member.name, dim, detach(magnitude).requires_grad_(weight.requires_grad())});
}

void spectral_norm(Module& module, std::string_view name, const SpectralNormOptions& options) {
  const Op op("spectral_norm");
  if (options.n_power_iterations < 1)
    fail(ErrorKind::Value, "n_power_iterations must be positive, not {}",
         options.n_power_iterations);
  if (!(options.eps >= 0)) fail(ErrorKind::Value, "eps must be 0 or more, not {}", options.eps);
  const NamedParameter parameter = parameter_to_normalize(module, name);
  const Tensor& weight = parameter.member.tensor;
  if (weight.dim() == 0) fail(ErrorKind::Shape, R"("{}" has no dimensions)", name);
  const bool transposed = dynamic_cast<const ConvTransposeBase*>(parameter.owner) != nullptr;
  Parametrization norm{.name = parameter.member.name,
                       .dim = wrap_dim(options.dim.value_or(transposed ? 1 : 0), weight.dim()),
                       .iterations = options.n_power_iterations,
                       .eps = options.eps};
  if (weight.dim() > 1) {
    const Tensor matrix = slices_as_rows(widened(detach(weight)), norm.dim);
    norm.u = empty({matrix.size(0)}, {weight.dtype(), weight.device()});
    norm.v =
        randn({matrix.size(1)},
              {.generator = options.generator, .dtype = weight.dtype(), .device = weight.device()});
    iterate_power(norm, matrix, kFirstPowerIterations);
  }
  install(*parameter.owner, std::move(norm));
}

Tensor effective_parameter(const Module& module, std::string_view name) {
  const Op op("effective_parameter");
  const Running running(module);
  const NamedParameter parameter = plain_parameter(module, name);
  return parameter.norm ? parameter.norm->apply(parameter.member.tensor, false)
                        : parameter.member.tensor;
}

void remove_parametrizations(Module& module, std::string_view name) {
  const Op op("remove_parametrizations");
  const NoGrad no_grad;
  std::vector<NamedParameter> parameters =
      name.empty() ? plain_parameters(module) : std::vector{plain_parameter(module, name)};
  std::erase_if(parameters, [](const NamedParameter& each) { return !each.norm; });
  if (parameters.empty() && !name.empty())
    fail(ErrorKind::Value, R"("{}" has no weight norm and no spectral norm)", name);
  // All values are computed before any is replaced, so that a failure changes nothing.
  std::vector<Tensor> values;
  for (const NamedParameter& each : parameters) {
    const Tensor& original = each.member.tensor;
    values.push_back(
        detach(each.norm->apply(original, false)).requires_grad_(original.requires_grad()));
  }
  const MembersAccess::Exclusive exclusive(module);
  const Uninterrupted whole;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    Tensor& slot = *parameters[i].member.slot;
    if (parameters[i].norm->is_weight_norm() || impl(slot).storage->read_only) {
      slot = values[i];
    } else {
      copy_(slot, values[i]);
    }
    std::erase(MembersAccess::parametrizations(*parameters[i].owner), parameters[i].norm);
  }
}

void check_not_parametrized(const Module& layer, std::string_view name) {
  if (!MembersAccess::is_parametrized(layer)) return;
  if (name.ends_with('.')) name.remove_suffix(1);
  fail(ErrorKind::Value,
       "{} has a weight norm or a spectral norm: call remove_parametrizations first",
       name.empty() ? std::string("the layer") : text(R"("{}")", name));
}

std::optional<StateDict> with_new_norm_keys(const StateDict& state, const StateDict& own) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kOldSuffixes{{
      {".original0", "_g"},
      {".original1", "_v"},
      {".original", "_orig"},
      {".0._u", "_u"},
      {".0._v", "_v"},
  }};
  std::optional<StateDict> renamed;
  for (const auto& entry : own) {
    const std::string& key = entry.first;
    const std::size_t at = key.rfind(kParametrizations);
    if (at == std::string::npos || state.contains(key)) continue;
    for (const auto& [suffix, old_suffix] : kOldSuffixes) {
      if (!key.ends_with(suffix)) continue;
      std::string old = key.substr(0, key.size() - suffix.size());
      old.erase(at, kParametrizations.size()).append(old_suffix);
      if (!state.contains(old) || own.contains(old)) continue;
      if (!renamed) renamed = state;
      renamed->set(key, state.at(old));
      renamed->erase(old);
    }
  }
  return renamed;
}

}  // namespace wick::nn

// Half floats are widened, because a sum of squares overflows float16. The `Op` also keeps autocast
// from rounding the products.
wick::Tensor wick::detail::Parametrization::apply(const Tensor& original, bool iterates) const {
  const Op op(is_weight_norm() ? "weight_norm" : "spectral_norm");
  const Tensor wide = widened(original);
  if (is_weight_norm())
    return to(wide * (magnitude / nn::slice_norms(wide, dim)), original.dtype());
  if (!u.defined()) return to(nn::unit_vector(wide, eps), original.dtype());
  const Tensor matrix = nn::slices_as_rows(wide, dim);
  // The graph saves copies of the vectors, so that a second forward may precede the backward pass.
  const std::vector<Tensor> vectors = autograd::once_per_checkpoint([&] {
    if (iterates) nn::iterate_power(*this, matrix, iterations);
    return std::vector{clone(widened(u)), clone(widened(v))};
  });
  const Tensor largest = sum(conj(vectors[0]) * mv(matrix, vectors[1]));
  return to(wide / largest, original.dtype());
}
