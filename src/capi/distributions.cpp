#include <wick/distributions.hpp>

#include "capi/makers.hpp"
#include "capi/scopes.hpp"

namespace wick::capi {
namespace {

using distributions::Distribution;
using distributions::DistributionOptions;
using OwnedDistribution = std::unique_ptr<Distribution>;

template <class Family>
OwnedDistribution boxed_distribution(Family distribution) {
  return std::make_unique<Family>(std::move(distribution));
}

/// A parameter that has a position, but may be left out.
template <class T>
Binding<T> with_default(const char* name, T& target) {
  return {parameter_info(name, nullptr, "", 0), target};
}

template <class Family, class Value>
OwnedDistribution of_one_parameter(const char* name, wick_values parameters) {
  Value value;
  DistributionOptions options;
  bind_arguments(parameters, needed(name, value), WICK_OPTION(validate_args));
  return std::make_unique<Family>(value, options);
}

template <class Family>
OwnedDistribution of_two_parameters(const char* first_name, const char* second_name,
                                    wick_values parameters) {
  HeldOperand first;
  HeldOperand second;
  DistributionOptions options;
  bind_arguments(parameters, needed(first_name, first), needed(second_name, second),
                 WICK_OPTION(validate_args));
  return std::make_unique<Family>(first, second, options);
}

template <class Family, class Value>
OwnedDistribution of_probs_or_logits(wick_values parameters) {
  std::optional<Value> probs;
  std::optional<Value> logits;
  DistributionOptions options;
  bind_arguments(parameters, with_default("probs", probs), option("logits", logits),
                 WICK_OPTION(validate_args));
  if (probs && !logits) return std::make_unique<Family>(*probs, options);
  if (logits && !probs) return boxed_distribution(Family::from_logits(*logits, options));
  fail(ErrorKind::Value, "give exactly one of probs and logits");
}

OwnedDistribution make_student_t(wick_values parameters) {
  HeldOperand df;
  HeldOperand loc;
  HeldOperand scale{{}, 1};
  DistributionOptions options;
  bind_arguments(parameters, needed("df", df), with_default("loc", loc),
                 with_default("scale", scale), WICK_OPTION(validate_args));
  return std::make_unique<distributions::StudentT>(df, loc, scale, options);
}

OwnedDistribution make_multivariate_normal(wick_values parameters) {
  using distributions::MultivariateNormal;
  Tensor loc;
  std::array<Tensor, 3> matrices;
  auto& [covariance, precision, factor] = matrices;
  DistributionOptions options;
  bind_arguments(parameters, needed("loc", loc), with_default("covariance_matrix", covariance),
                 option("precision_matrix", precision), option("scale_tril", factor),
                 WICK_OPTION(validate_args));
  if (std::ranges::count_if(matrices, &Tensor::defined) != 1)
    fail(ErrorKind::Value,
         "give exactly one of covariance_matrix, precision_matrix and scale_tril");
  if (covariance.defined()) return std::make_unique<MultivariateNormal>(loc, covariance, options);
  return boxed_distribution(precision.defined()
                                ? MultivariateNormal::from_precision(loc, precision, options)
                                : MultivariateNormal::from_scale_tril(loc, factor, options));
}

OwnedDistribution make_distribution(const char* kind, wick_values parameters) {
  using namespace distributions;
  static constexpr auto kMakers = std::to_array<Maker<OwnedDistribution>>({
      {"Bernoulli", of_probs_or_logits<Bernoulli, HeldOperand>},
      {"Beta",
       [](wick_values given) {
         return of_two_parameters<Beta>("concentration1", "concentration0", given);
       }},
      {"Categorical", of_probs_or_logits<Categorical, Tensor>},
      {"Dirichlet",
       [](wick_values given) {
         return of_one_parameter<Dirichlet, Tensor>("concentration", given);
       }},
      {"Exponential",
       [](wick_values given) { return of_one_parameter<Exponential, HeldOperand>("rate", given); }},
      {"Gamma",
       [](wick_values given) { return of_two_parameters<Gamma>("concentration", "rate", given); }},
      {"LogNormal",
       [](wick_values given) { return of_two_parameters<LogNormal>("loc", "scale", given); }},
      {"MultivariateNormal", make_multivariate_normal},
      {"Normal",
       [](wick_values given) { return of_two_parameters<Normal>("loc", "scale", given); }},
      {"Poisson",
       [](wick_values given) { return of_one_parameter<Poisson, HeldOperand>("rate", given); }},
      {"StudentT", make_student_t},
      {"Uniform",
       [](wick_values given) { return of_two_parameters<Uniform>("low", "high", given); }},
  });
  return make_by_name(std::span<const Maker<OwnedDistribution>>(kMakers), "distribution", kind,
                      parameters);
}

template <Tensor (Distribution::*Method)(const Shape&, const DrawOptions&) const>
Tensor call_sampler(const Distribution& distribution, wick_values arguments) {
  Shape shape;
  DrawOptions options;
  bind_arguments(arguments, with_default("sample_shape", shape), WICK_OPTION(generator));
  return (distribution.*Method)(shape, options);
}

template <Tensor (Distribution::*Method)(const Operand&) const>
Tensor call_at_value(const Distribution& distribution, wick_values arguments) {
  HeldOperand value;
  bind_arguments(arguments, needed("value", value));
  return (distribution.*Method)(value);
}

template <class Family, Tensor (Family::*Method)() const>
Tensor call_property(const Distribution& distribution, wick_values arguments) {
  bind_arguments(arguments);
  const auto* own = dynamic_cast<const Family*>(&distribution);
  if (own == nullptr) fail(ErrorKind::Value, "{} has no such parameter", distribution.name());
  return (own->*Method)();
}

Tensor call_distribution(const Distribution& distribution, const char* method,
                         wick_values arguments) {
  using namespace distributions;
  using Method = Maker<Tensor, const Distribution&>;
  const bool is_bernoulli = dynamic_cast<const Bernoulli*>(&distribution) != nullptr;
  const auto methods = std::to_array<Method>({
      {"sample", call_sampler<&Distribution::sample>},
      {"rsample", call_sampler<&Distribution::rsample>},
      {"log_prob", call_at_value<&Distribution::log_prob>},
      {"cdf", call_at_value<&Distribution::cdf>},
      {"icdf", call_at_value<&Distribution::icdf>},
      {"entropy", call_property<Distribution, &Distribution::entropy>},
      {"mean", call_property<Distribution, &Distribution::mean>},
      {"mode", call_property<Distribution, &Distribution::mode>},
      {"variance", call_property<Distribution, &Distribution::variance>},
      {"stddev", call_property<Distribution, &Distribution::stddev>},
      {"probs", is_bernoulli ? call_property<Bernoulli, &Bernoulli::probs>
                             : call_property<Categorical, &Categorical::probs>},
      {"logits", is_bernoulli ? call_property<Bernoulli, &Bernoulli::logits>
                              : call_property<Categorical, &Categorical::logits>},
      {"scale_tril", call_property<MultivariateNormal, &MultivariateNormal::scale_tril>},
      {"covariance_matrix",
       call_property<MultivariateNormal, &MultivariateNormal::covariance_matrix>},
      {"precision_matrix",
       call_property<MultivariateNormal, &MultivariateNormal::precision_matrix>},
  });
  return make_by_name(std::span<const Method>(methods), "method", method, distribution, arguments);
}

using SizesBuffer = std::unique_ptr<void, decltype(&wick_buffer_free)>;

SizesBuffer buffer_of_sizes(const Shape& shape) {
  SizesBuffer buffer(new_buffer(shape.size() * sizeof(int64_t)), wick_buffer_free);
  std::ranges::copy(shape, static_cast<int64_t*>(buffer.get()));
  return buffer;
}

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_distribution_call(const char* kind, wick_values parameters, const char* method,
                                   wick_values arguments, wick_tensor* result) {
  return guard(nullptr, result, [&] {
    return new_tensor(call_distribution(*make_distribution(kind, parameters), method, arguments));
  });
}

wick_error* wick_distribution_describe(const char* kind, wick_values parameters,
                                       wick_ints* batch_shape, wick_ints* event_shape,
                                       wick_bool* has_rsample) {
  return guard(nullptr, has_rsample, [&] {
    wick_ints& batch_place = required(batch_shape, "batch_shape");
    wick_ints& event_place = required(event_shape, "event_shape");
    const OwnedDistribution made = make_distribution(kind, parameters);
    SizesBuffer batch = buffer_of_sizes(made->batch_shape());
    SizesBuffer event = buffer_of_sizes(made->event_shape());
    batch_place = {static_cast<int64_t*>(batch.release()), std::ssize(made->batch_shape())};
    event_place = {static_cast<int64_t*>(event.release()), std::ssize(made->event_shape())};
    return made->has_rsample() ? 1 : 0;
  });
}

wick_error* wick_kl_divergence(const char* p_kind, wick_values p_parameters, const char* q_kind,
                               wick_values q_parameters, wick_tensor* result) {
  return guard(nullptr, result, [&] {
    const OwnedDistribution p = make_distribution(p_kind, p_parameters);
    return new_tensor(distributions::kl_divergence(*p, *make_distribution(q_kind, q_parameters)));
  });
}
