#include "nn/parameters.hpp"

#include <wick/nn/init.hpp>

#include <cmath>

namespace wick::nn {
namespace {

template <class Options>
Tensor drawn(const Tensor& parameter, Tensor (*draw)(const Tensor&, const Options&),
             const Options& options) {
  if (!SkipInit::active()) draw(parameter, options);
  return parameter.requires_grad_();
}

}  // namespace

Tensor ParameterMaker::filled(const Shape& shape, double value) const {
  return full(shape, value, kind_).requires_grad_();
}

Tensor ParameterMaker::by_fan_in(const Shape& shape, int64_t fan_in) const {
  const double bound = fan_in > 0 ? 1 / std::sqrt(static_cast<double>(fan_in)) : 0;
  return drawn(empty(shape, kind_), init::uniform_, {-bound, bound, generator_});
}

Tensor ParameterMaker::normal(const Shape& shape) const {
  return drawn(empty(shape, kind_), init::normal_, {.generator = generator_});
}

Tensor ParameterMaker::xavier_uniform(const Shape& shape) const {
  return drawn(empty(shape, kind_), init::xavier_uniform_, {.generator = generator_});
}

Tensor ParameterMaker::xavier_normal(const Shape& shape) const {
  return drawn(empty(shape, kind_), init::xavier_normal_, {.generator = generator_});
}

void check_positive(int64_t number, const char* name) {
  if (number < 1) fail(ErrorKind::Value, "{} must be positive, not {}", name, number);
}

}  // namespace wick::nn
