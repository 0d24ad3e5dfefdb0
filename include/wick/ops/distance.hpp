// Norms and distances
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// Whether `cdist` computes Euclidean distances by a matrix product, which is faster but less
/// accurate. `UseMmForEuclidDistIfNecessary` does so if either input has over 25 rows.
enum class CdistMode : std::uint8_t {
  UseMmForEuclidDistIfNecessary = 0,
  UseMmForEuclidDist = 1,
  DonotUseMmForEuclidDist = 2
};

struct VectorNormOptions {
  /// The input is cast to this first.
  std::optional<DType> dtype = {};
};

struct NormalizeOptions {
  /// A lower bound on the norm, to avoid division by zero.
  double eps = 1e-12;
};

struct CosineSimilarityOptions {
  /// A lower bound on each vector's norm, to avoid division by zero.
  double eps = 1e-8;
};

struct PairwiseDistanceOptions {
  double p = 2;
  /// Added to each difference.
  double eps = 1e-6;
};

struct CdistOptions {
  double p = 2;
  /// Whether Euclidean distances are computed by a matrix product.
  CdistMode compute_mode = CdistMode::UseMmForEuclidDistIfNecessary;
};

/// The norm of order `ord` over `dim`, or over all elements. Order 0 counts the nonzero elements.
/// Order infinity gives the largest magnitude, and minus infinity the smallest.
WICK_OP(vector_norm, gpu_float32)
Tensor vector_norm(const Tensor& x, double ord = 2, const Ints& dim = {}, Flag keepdim = false,
                   const VectorNormOptions& options = {});

/// `x` divided by its norm of order `p` over `dim`.
WICK_OP(normalize, gpu_float32)
Tensor normalize(const Tensor& x, double p = 2, const Ints& dim = 1,
                 const NormalizeOptions& options = {});

/// The cosine of the angle between the vectors along `dim`.
WICK_OP(cosine_similarity, gpu_float32)
Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, std::int64_t dim = 1,
                         const CosineSimilarityOptions& options = {});

/// The norm of `x1 - x2` along the last dimension.
WICK_OP(pairwise_distance, gpu_float32)
Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, Flag keepdim = false,
                         const PairwiseDistanceOptions& options = {});

/// The pairwise distances between the rows of [..., P, M] and of [..., R, M], as [..., P, R].
WICK_OP(cdist, float32)
Tensor cdist(const Tensor& x1, const Tensor& x2, const CdistOptions& options = {});

/// The distances between the rows of a matrix: the part of `cdist(x, x)` above its diagonal, as a
/// vector.
WICK_OP(pdist, float32) Tensor pdist(const Tensor& x, double p = 2);

/// `vector_norm`, under the name of PyTorch's `Tensor.norm`.
WICK_OP(norm, gpu_float32)
Tensor norm(const Tensor& x, double p = 2, const Ints& dim = {}, Flag keepdim = false,
            const VectorNormOptions& options = {});

/// The norm of order `p` of all elements of `a - b`.
WICK_OP(dist, gpu_float32) Tensor dist(const Tensor& a, const Tensor& b, double p = 2);

/// Scales down each slice along `dim` whose norm of order `p` is above `maxnorm`.
WICK_OP(renorm, gpu_float32)
Tensor renorm(const Tensor& x, double p, std::int64_t dim, double maxnorm);
WICK_IN_PLACE(renorm_) Tensor renorm_(const Tensor& x, double p, std::int64_t dim, double maxnorm);

}  // namespace wick
