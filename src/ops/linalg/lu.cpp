// The LU decomposition, and the systems and inverses that are solved through it.
#include "ops/linalg/matrices.hpp"

namespace wick {
namespace {

constexpr const char* kSingular = "is singular: its pivot {} is zero";

/// The row of the input that each row of L × U is.
Tensor order_of_rows(const Tensor& lu, const Tensor& pivots) {
  check_matrices(lu, "the packed factors");
  check_dtype(pivots, DType::Int32, "the pivots");
  check_shape(pivots, with_sizes(leading(lu, 2), {std::min(lu.size(-2), lu.size(-1))}),
              "the pivots");
  const Tensor order = allocate(leading(lu, 1), DType::Int64, Device::cpu());
  launch(kernel::Pivots{}, {order}, {contiguous(pivots.cpu())});
  return to(order, lu.device());
}

Tensor rows_in_order(const Tensor& x, const Tensor& order) {
  const Shape shape =
      with_sizes(broadcast_shapes(leading(x, 2), leading(order, 1)), {x.size(-2), x.size(-1)});
  return gather(expand(x, shape), -2, expand(unsqueeze(order, -1), shape));
}

/// Solves with the matrix that was factorised, or with its adjoint.
Tensor solve_by_factors(const Tensor& lu, const Tensor& pivots, const Tensor& b, bool adjoint) {
  const Tensor order = order_of_rows(lu, pivots);
  if (!adjoint) {
    const Tensor y = solve_triangular(lu, rows_in_order(b, order), false, {.unitriangular = true});
    return solve_triangular(lu, y, true);
  }
  const Tensor factors = mH(lu);
  const Tensor y = solve_triangular(factors, b, false);
  return rows_in_order(solve_triangular(factors, y, true, {.unitriangular = true}), argsort(order));
}

/// For a square matrix, it is P L⁻ᴴ (tril(Lᴴ dL, -1) + triu(dU Uᴴ)) U⁻ᴴ. What lies beside or below
/// the square is the solution of a triangular system, whose gradient is taken first.
Tensor lu_gradient(const Tensor& grad, const Tensor& lu, const Tensor& pivots) {
  const int64_t rows = lu.size(-2);
  const int64_t columns = lu.size(-1);
  const int64_t k = std::min(rows, columns);
  const auto square_of = [&](const Tensor& x) { return narrow(narrow(x, -2, 0, k), -1, 0, k); };
  const Tensor adjoint = mH(square_of(lu));
  const auto through_l = [&](const Tensor& x) {
    return solve_triangular(adjoint, x, true, {.unitriangular = true});
  };
  const auto through_u = [&](const Tensor& x) {
    return solve_triangular(adjoint, x, false, {.left = false});
  };
  Tensor of_l = tril(square_of(grad), -1);
  Tensor of_u = triu(square_of(grad));
  const int64_t long_dim = rows > columns ? -2 : -1;
  const auto rest_of = [&](const Tensor& x) {
    return narrow(x, long_dim, k, x.size(long_dim) - k);
  };
  const Tensor of_rest = rows > columns ? through_u(rest_of(grad)) : through_l(rest_of(grad));
  if (rows > columns) of_u = of_u - triu(matmul(mH(rest_of(lu)), of_rest));
  if (rows < columns) of_l = of_l - tril(matmul(of_rest, mH(rest_of(lu))), -1);
  const Tensor inner =
      tril(matmul(triu(adjoint, 1), of_l) + of_l, -1) + triu(matmul(of_u, tril(adjoint)));
  return rows_in_order(cat({through_u(through_l(inner)), of_rest}, long_dim),
                       argsort(order_of_rows(lu, pivots)));
}

ResultInfo solve_left(const Tensor& a, const Tensor& b, bool check_errors) {
  const PackedLuInfo factors = lu_factor_ex(detach(a), {.check_errors = check_errors});
  const Tensor x = alias(solve_by_factors(factors.lu, factors.pivots, detach(b), false));
  record(x, {a, b}, save(a, for_gradient_of(a, x), factors.lu, factors.pivots),
         [](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& x,
            const Tensor& lu, const Tensor& pivots) {
           // The saved factors have no history, so a recorded pass must factorise again.
           const Tensor of_b = is_recorded({a}) ? solve_left(mH(a), grad, false).result
                                                : solve_by_factors(lu, pivots, grad, true);
           return Gradients{needs[0] ? -matmul(of_b, mH(x)) : Tensor(), of_b};
         });
  return {x, factors.info};
}

}  // namespace

PackedLuInfo lu_factor_ex(const Tensor& x, const LuExOptions& options) {
  const Op op("lu_factor_ex");
  WICK_AUTOCAST(lu_factor_ex, x, options);
  check_matrices(x);
  const Tensor a = for_decomposition(x);
  const Tensor info = allocate_per_matrix(a, {}, DType::Int32);
  const Tensor packed = allocate_per_matrix(a, {x.size(-2), x.size(-1)});
  const Tensor pivots = allocate_per_matrix(a, {std::min(x.size(-2), x.size(-1))}, DType::Int32);
  const auto kind = options.pivot ? DecompositionKind::Lu : DecompositionKind::UnpivotedLu;
  launch(kernel::Decomposition{kind}, {info, packed, pivots}, {a});
  if (options.check_errors)
    check_info(info,
               options.pivot ? kSingular : "needs pivoting, or is singular: its pivot {} is zero");
  const Tensor lu = result_like(packed, x);
  record(lu, {x}, save(lu, pivots), lu_gradient);
  return {lu, pivots, info};
}

PackedLu lu_factor(const Tensor& x, const LuOptions& options) {
  const Op op("lu_factor");
  WICK_AUTOCAST(lu_factor, x, options);
  const PackedLuInfo factors = lu_factor_ex(x, {.pivot = options.pivot, .check_errors = true});
  return {factors.lu, factors.pivots};
}

LuFactors lu_unpack(const Tensor& lu, const Tensor& pivots, const LuUnpackOptions& options) {
  const Op op("lu_unpack");
  check_matrices(lu, "the packed factors");
  LuFactors factors{zeros_for({0}, lu), zeros_for({0}, lu), zeros_for({0}, lu)};
  const int64_t rows = lu.size(-2);
  if (options.unpack_pivots) {
    const Tensor order = unsqueeze(order_of_rows(lu, pivots), -2);
    factors.p = to(order == unsqueeze(positions_below(rows, lu), 1), lu.dtype());
  }
  if (options.unpack_data) {
    const int64_t k = std::min(rows, lu.size(-1));
    factors.l = tril(narrow(lu, -1, 0, k), -1) + eye(rows, k, {lu.dtype(), lu.device()});
    factors.u = triu(narrow(lu, -2, 0, k));
  }
  return factors;
}

LuFactors lu(const Tensor& x, const LuOptions& options) {
  const Op op("lu");
  WICK_AUTOCAST(lu, x, options);
  // With pivoting, even a singular matrix has these factors.
  const PackedLuInfo packed =
      lu_factor_ex(x, {.pivot = options.pivot, .check_errors = !options.pivot});
  return lu_unpack(packed.lu, packed.pivots, {.unpack_pivots = options.pivot});
}

Tensor lu_solve(const Tensor& lu, const Tensor& pivots, const Tensor& b,
                const LuSolveOptions& options) {
  const Op op("lu_solve");
  WICK_AUTOCAST(lu_solve, lu, pivots, b, options);
  check_system(lu, b, options.left);
  if (options.left) return solve_by_factors(lu, pivots, b, options.adjoint);
  return mH(solve_by_factors(lu, pivots, mH(b), !options.adjoint));
}

ResultInfo solve_ex(const Tensor& a, const Tensor& b, const SolveExOptions& options) {
  const Op op("solve_ex");
  WICK_AUTOCAST(solve_ex, a, b, options);
  check_square(a, "the matrix");
  const bool vectors = holds_vectors_for(b, a);
  const int64_t added = options.left ? -1 : -2;
  const Tensor right_side = vectors ? unsqueeze(b, added) : b;
  check_system(a, right_side, options.left);
  const auto turned = [&](const Tensor& x) { return options.left ? x : mT(x); };
  const auto [x, info] = solve_left(turned(a), turned(right_side), options.check_errors);
  return {vectors ? squeeze(turned(x), added) : turned(x), info};
}

Tensor solve(const Tensor& a, const Tensor& b, const SolveOptions& options) {
  const Op op("solve");
  WICK_AUTOCAST(solve, a, b, options);
  return solve_ex(a, b, {.left = options.left, .check_errors = true}).result;
}

ResultInfo inv_ex(const Tensor& x, const InvExOptions& options) {
  const Op op("inv_ex");
  WICK_AUTOCAST(inv_ex, x, options);
  check_square(x);
  const ResultInfo inverted = solve_left(detach(x), identity_for(x), options.check_errors);
  record(inverted.result, {x}, save(inverted.result),
         [](const Tensor& grad, const Tensor& y) { return -matmul(matmul(mH(y), grad), mH(y)); });
  return inverted;
}

Tensor inv(const Tensor& x) {
  const Op op("inv");
  WICK_AUTOCAST(inv, x);
  return inv_ex(x, {.check_errors = true}).result;
}

Tensor inverse(const Tensor& x) {
  const Op op("inverse");
  WICK_AUTOCAST(inverse, x);
  return inv(x);
}

Tensor tensorinv(const Tensor& x, const TensorinvOptions& options) {
  const Op op("tensorinv");
  WICK_AUTOCAST(tensorinv, x, options);
  if (options.ind < 1 || options.ind > x.dim())
    fail(ErrorKind::Value, "ind must be from 1 to {}, not {}", x.dim(), options.ind);
  const Shape rows = leading(x, x.dim() - options.ind);
  const Shape columns = spliced(x.shape(), 0, options.ind, {});
  if (rows.numel() != columns.numel())
    fail(ErrorKind::Shape, "{} and {} must have as many elements, to form a square", rows, columns);
  return reshape(inv(reshape(x, {rows.numel(), rows.numel()})), with_sizes(columns, rows));
}

Tensor tensorsolve(const Tensor& a, const Tensor& b, const Ints& dims) {
  const Op op("tensorsolve");
  WICK_AUTOCAST(tensorsolve, a, b, dims);
  const Tensor moved = movedim(
      a, dims,
      spliced(identity_order(a.dim()), 0, std::max<int64_t>(a.dim() - std::ssize(dims), 0), {}));
  const Shape unknown = spliced(moved.shape(), 0, std::min(b.dim(), a.dim()), {});
  const int64_t n = b.numel();
  if (unknown.numel() != n || a.numel() != checked_mul(n, n)) {
    fail(ErrorKind::Shape, "{} is no square system for a right side of {}", moved.shape(),
         b.shape());
  }
  return reshape(solve(reshape(moved, {n, n}), reshape(b, {n})), unknown);
}

}  // namespace wick
