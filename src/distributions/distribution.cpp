// The checks and conversions that stand in front of each family's formulas.
#include <algorithm>

#include "distributions/parameters.hpp"

namespace wick::distributions {

Distribution::~Distribution() = default;

void Distribution::set_sample_layout(const Tensor& example, int64_t event_dims) {
  const Shape& shape = example.shape();
  batch_shape_ = leading(example, event_dims);
  event_shape_ = Shape(std::span(shape.end() - event_dims, shape.end()));
  dtype_ = example.dtype();
  device_ = example.device();
}

Tensor Distribution::draw_samples(const Shape& sample_shape, const DrawOptions& options) const {
  if (std::ranges::any_of(sample_shape, [](int64_t size) { return size < 0; }))
    fail(ErrorKind::Shape, "the sample's shape {} has a negative size", sample_shape);
  return draw(followed_by(followed_by(sample_shape, batch_shape_), event_shape_),
              {options.generator, dtype_, device_});
}

Tensor Distribution::sample(const Shape& sample_shape, const DrawOptions& options) const {
  const Op op("sample");
  const NoGrad no_grad;
  return draw_samples(sample_shape, options);
}

Tensor Distribution::rsample(const Shape& sample_shape, const DrawOptions& options) const {
  const Op op("rsample");
  if (!has_rsample()) {
    fail(ErrorKind::Value, "{} is discrete, so its samples have no gradient: use sample", name_);
  }
  return draw_samples(sample_shape, options);
}

Tensor Distribution::as_value(const Operand& value) const {
  // An index that is given as a number stays a float, so that a fraction is noticed.
  Tensor x = value.tensor() != nullptr
                 ? *value.tensor()
                 : full({}, value.scalar(), {at_least_float(dtype_), device_});
  if (is_complex(x.dtype())) fail(ErrorKind::DType, "the value cannot be complex");
  if (!is_floating_point(x.dtype())) x = to(x, dtype_);
  if (x.dim() == 0 && x.device().is_cpu()) x = to(x, device_);
  const int64_t event_dims = std::ssize(event_shape_);
  const Shape& shape = x.shape();
  if (x.dim() < event_dims ||
      !std::equal(event_shape_.begin(), event_shape_.end(), shape.end() - event_dims)) {
    fail(ErrorKind::Shape, "the value is {}, but must end in the event shape of {}, which is {}",
         shape, name_, event_shape_);
  }
  if (!can_broadcast(leading(x, event_dims), batch_shape_)) {
    fail(ErrorKind::Shape, "the value is {}, which does not broadcast with a {} of {}", shape,
         name_, followed_by(batch_shape_, event_shape_));
  }
  return x;
}

Tensor Distribution::log_prob(const Operand& value) const {
  const Op op("log_prob");
  const Tensor x = as_value(value);
  if (validates_) check_support(detach(x));
  return log_density(x);
}

Tensor Distribution::cdf(const Operand& value) const {
  const Op op("cdf");
  const Tensor x = as_value(value);
  // A family that has no such function says so before the value is judged.
  Tensor probability = cumulative(x);
  if (validates_) check_support(detach(x));
  return probability;
}

Tensor Distribution::icdf(const Operand& probability) const {
  const Op op("icdf");
  const Tensor share = as_value(probability);
  Tensor value = quantile(share);
  if (validates_) require_all(is_probability(detach(share)), "a probability must be from 0 to 1");
  return value;
}

Tensor Distribution::cumulative(const Tensor& /*value*/) const {
  fail(ErrorKind::Value, "{} has no cdf", name_);
}

Tensor Distribution::quantile(const Tensor& /*probability*/) const {
  fail(ErrorKind::Value, "{} has no icdf", name_);
}

Tensor Distribution::entropy() const {
  const Op op("entropy");
  fail(ErrorKind::Value, "that of {} has no closed form", name_);
}

Tensor Distribution::stddev() const { return sqrt(variance()); }

}  // namespace wick::distributions
