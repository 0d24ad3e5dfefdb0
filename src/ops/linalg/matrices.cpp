#include "ops/linalg/matrices.hpp"

#include <algorithm>

namespace wick {
namespace {

std::string matrix_at(int64_t position, const Shape& batch) {
  if (batch.empty()) return "the matrix";
  Shape index = batch;
  for (int64_t dim = std::ssize(batch) - 1; dim >= 0; --dim) {
    index[dim] = position % batch[dim];
    position /= batch[dim];
  }
  return "matrix " + to_string(index) + " of the batch";
}

}  // namespace

void check_matrices(const Tensor& x, const char* name) {
  if (x.dim() < 2)
    fail(ErrorKind::Shape, "{} must be a matrix or a batch of them, not {}", name, x.shape());
}

void check_square(const Tensor& x, const char* name) {
  if (x.dim() < 2 || x.size(-1) != x.size(-2)) {
    fail(ErrorKind::Shape, "{} must be a square matrix or a batch of them, not {}", name,
         x.shape());
  }
}

void check_system(const Tensor& a, const Tensor& b, bool left) {
  check_square(a, "the matrix");
  check_matrices(b, "the right side");
  check_dtype(b, a.dtype(), "the right side, like the matrix,");
  if (b.size(left ? -2 : -1) != a.size(-1)) {
    fail(ErrorKind::Shape, "a matrix of {} needs a right side with {} {}, not one of {}", a.shape(),
         a.size(-1), left ? "rows" : "columns", b.shape());
  }
}

Tensor for_decomposition(const Tensor& x) {
  if (!is_inexact(x.dtype()) || accumulator_dtype(x.dtype()) != x.dtype()) {
    fail(ErrorKind::DType, "the matrices must be float32, float64, complex64 or complex128, not {}",
         x.dtype());
  }
  const DType dtype = is_complex(x.dtype()) ? DType::Complex128 : x.dtype();
  if (!impl(x).storage->backend.supports(kernel::Decomposition{}, dtype)) {
    fail(ErrorKind::Device,
         "matrices are decomposed only on the CPU, but the input is on {}: move it there first",
         x.device());
  }
  return to(detach(x), dtype);
}

Tensor allocate_per_matrix(const Tensor& x, const Shape& sizes, std::optional<DType> dtype) {
  return allocate(with_sizes(leading(x, 2), sizes), dtype.value_or(x.dtype()), x.device());
}

Tensor result_like(const Tensor& output, const Tensor& x) {
  const DType real = real_dtype(x.dtype());
  return alias(to(output, is_complex(output.dtype()) ? complex_dtype(real) : real));
}

void check_info(const Tensor& info, const char* what) {
  const std::vector<int64_t> codes = info.to_vector<int64_t>();
  const auto found = std::ranges::find_if(codes, [](int64_t code) { return code != 0; });
  if (found == codes.end()) return;
  fail(ErrorKind::Value, "{} {}", matrix_at(found - codes.begin(), info.shape()),
       text(fmt::runtime(what), *found));
}

void check_convergence(const Tensor& info, const Tensor& x) {
  if (!any(info).item<bool>()) return;
  check_info(logical_and(info, logical_not(all(isfinite(x), {-2, -1}))),
             "holds a NaN or an infinity");
  check_info(info, "could not be diagonalised: the QR algorithm did not converge");
}

Tensor identity_for(const Tensor& x) { return eye(x.size(-2), {x.dtype(), x.device()}); }

Tensor pairwise_gaps(const Tensor& x) { return unsqueeze(x, -2) - unsqueeze(x, -1); }

void check_free_of_phases(const Tensor& slopes) {
  // This is PyTorch's bound.
  constexpr double kTolerance = 1e-2;
  if (is_complex(slopes.dtype()) && any(abs(imag(slopes)) > kTolerance).item<bool>()) {
    fail(ErrorKind::Autograd,
         "the loss depends on the phase of a complex eigenvector or singular vector, which is "
         "arbitrary");
  }
}

void record_factors(Tensors outputs, const Tensor& x, Tensors saved,
                    std::function<Tensor(const Gradients&, const Gradients&)> gradient) {
  if (!is_recorded({x})) return;
  const TensorRef input = x;
  record_node(running_op(), outputs, {&input, 1}, saved,
              [gradient = std::move(gradient)](const Gradients& grads, const Needs& /*needs*/,
                                               const Gradients& kept) {
                return Gradients{gradient(grads, kept)};
              });
}

void record_spectrum(Tensors outputs, const Tensor& x, Tensors saved,
                     std::function<Tensor(const Gradients&, const Gradients&)> gradient) {
  if (!is_recorded({x})) return;
  record_factors(outputs, x, saved, std::move(gradient));
  autograd::edge_of(*outputs.begin()).node->takes_undefined = true;
}

}  // namespace wick
