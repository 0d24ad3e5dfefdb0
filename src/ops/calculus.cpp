// Integrals of samples by the trapezoidal rule, and their derivatives by finite differences.
#include "ops/dimensions.hpp"

namespace wick {
namespace {

Tensor all_but_first(const Tensor& x, int64_t dim) { return slice(x, dim, 1); }
Tensor all_but_last(const Tensor& x, int64_t dim) { return slice(x, dim, 0, -1); }

int64_t integrated_dim(const Tensor& y, int64_t dim) {
  refuse_bool(y.dtype());
  if (y.dim() == 0) fail(ErrorKind::Shape, "a 0-d tensor has no dimension to integrate along");
  return wrap_dim(dim, y.dim());
}

/// Twice the mean height of each trapezoid.
Tensor neighbour_sums(const Tensor& y, int64_t dim) {
  const Tensor wide = widened_if_half(y);
  return all_but_last(wide, dim) + all_but_first(wide, dim);
}

/// Twice the area of each trapezoid.
Tensor doubled_areas(const Tensor& y, const Tensor& x, int64_t dim) {
  refuse_bool(x.dtype());
  if (x.dim() > y.dim())
    fail(ErrorKind::Shape, "the points {} do not fit the samples {}", x.shape(), y.shape());
  const Tensor points =
      widened_if_half(x.dim() == 1 ? lying_along(x, dim, y.dim()) : raised_to_rank(x, y.dim()));
  if (points.size(dim) != y.size(dim)) {
    fail(ErrorKind::Shape, "{} has {} samples along dimension {}, but the points are {}", y.shape(),
         y.size(dim), dim, x.shape());
  }
  return neighbour_sums(y, dim) * (all_but_first(points, dim) - all_but_last(points, dim));
}

/// Checks the arguments of `gradient`, and returns the dimensions to differentiate along.
Shape differentiated_dims(const Tensor& x, const Ints& dim, int64_t edge_order) {
  refuse_bool(x.dtype());
  if (edge_order != 1 && edge_order != 2)
    fail(ErrorKind::Value, "edge_order must be 1 or 2, not {}", edge_order);
  Shape dims = dim.empty() ? identity_order(x.dim()) : distinct_dims(dim, x.dim());
  for (const int64_t axis : dims) {
    if (x.size(axis) <= edge_order) {
      fail(ErrorKind::Shape, "an edge_order of {} needs {} samples along dimension {} of {}",
           edge_order, edge_order + 1, axis, x.shape());
    }
  }
  return dims;
}

/// Twice the slopes for a spacing of 1, by central differences and one-sided ones at the ends.
Tensor doubled_slopes(const Tensor& x, int64_t dim, int64_t edge_order) {
  const auto from_end = [&](int64_t end, int64_t inward) {
    const auto at = [&](int64_t i) { return narrow(x, dim, end + i * inward, 1); };
    return (edge_order == 1 ? 2 * (at(1) - at(0)) : 4 * at(1) - 3 * at(0) - at(2)) * inward;
  };
  return cat({from_end(0, 1), slice(x, dim, 2) - slice(x, dim, 0, -2), from_end(-1, -1)}, dim);
}

/// The slope of the parabola through each three neighbours, by Newton's divided differences.
Tensor slopes_at(const Tensor& x, const Tensor& points, int64_t dim, int64_t edge_order) {
  const Tensor steps = diff(points, 1, dim);
  const Tensor secants = diff(x, 1, dim) / steps;
  const Tensor bends =
      diff(secants, 1, dim) / (all_but_last(steps, dim) + all_but_first(steps, dim));
  const auto at_end = [&](int64_t end, int64_t outward) {
    const auto at = [&](const Tensor& values) { return narrow(values, dim, end, 1); };
    return edge_order == 1 ? at(secants) : at(secants) + outward * at(bends) * at(steps);
  };
  const Tensor inside = all_but_last(secants, dim) + bends * all_but_last(steps, dim);
  return cat({at_end(0, -1), inside, at_end(-1, 1)}, dim);
}

}  // namespace

Tensor trapezoid(const Tensor& y, int64_t dim, const TrapezoidOptions& options) {
  const Op op("trapezoid");
  dim = integrated_dim(y, dim);
  const Tensor wide = widened_if_half(y);
  // The two ends count half. Slices also serve a dimension with no samples.
  const Tensor ends = sum(slice(wide, dim, 0, 1) + slice(wide, dim, -1), dim);
  return to((sum(wide, dim) - ends * 0.5) * options.dx, at_least_float(y.dtype()));
}

Tensor trapezoid(const Tensor& y, const Tensor& x, int64_t dim) {
  const Op op("trapezoid");
  dim = integrated_dim(y, dim);
  return to(sum(doubled_areas(y, x, dim), dim) * 0.5,
            at_least_float(promote_types(y.dtype(), x.dtype())));
}

Tensor cumulative_trapezoid(const Tensor& y, int64_t dim, const TrapezoidOptions& options) {
  const Op op("cumulative_trapezoid");
  dim = integrated_dim(y, dim);
  return to(cumsum(neighbour_sums(y, dim) * (options.dx / 2), dim), at_least_float(y.dtype()));
}

Tensor cumulative_trapezoid(const Tensor& y, const Tensor& x, int64_t dim) {
  const Op op("cumulative_trapezoid");
  dim = integrated_dim(y, dim);
  return to(cumsum(doubled_areas(y, x, dim), dim) * 0.5,
            at_least_float(promote_types(y.dtype(), x.dtype())));
}

std::vector<Tensor> gradient(const Tensor& x, const Ints& dim, const GradientOptions& options) {
  const Op op("gradient");
  const auto& [spacing, edge_order] = options;
  const Shape dims = differentiated_dims(x, dim, edge_order);
  if (spacing.size() != 1 && spacing.size() != dims.size()) {
    fail(ErrorKind::Value, "there must be one spacing, or one for each of {} dimensions, not {}",
         dims.size(), spacing.size());
  }
  const Tensor wide = to(x, accumulator_dtype(at_least_float(x.dtype())));
  std::vector<Tensor> slopes;
  for (const int64_t axis : dims) {
    const double step = spacing[spacing.size() == 1 ? 0 : slopes.size()];
    slopes.push_back(
        to(doubled_slopes(wide, axis, edge_order) / (2 * step), at_least_float(x.dtype())));
  }
  return slopes;
}

std::vector<Tensor> gradient_at(const Tensor& x, const std::vector<Tensor>& coordinates,
                                const Ints& dim, const GradientAtOptions& options) {
  const Op op("gradient_at");
  const Shape dims = differentiated_dims(x, dim, options.edge_order);
  if (coordinates.size() != dims.size()) {
    fail(ErrorKind::Value, "there must be coordinates for each of {} dimensions, not for {}",
         dims.size(), coordinates.size());
  }
  std::vector<Tensor> slopes;
  for (const int64_t axis : dims) {
    const Tensor& given = coordinates[slopes.size()];
    check_shape(given, {x.size(axis)}, "a dimension's coordinates, like its samples,");
    const DType dtype = at_least_float(promote_types(x.dtype(), given.dtype()));
    // Integers such as timestamps may be too large for float32, though their steps are not.
    const Tensor points = is_inexact(given.dtype()) ? widened(given) : to(given, DType::Int64);
    slopes.push_back(to(slopes_at(to(x, accumulator_dtype(dtype)),
                                  lying_along(points, axis, x.dim()), axis, options.edge_order),
                        dtype));
  }
  return slopes;
}

}  // namespace wick
