// A GPU's kernel families. kernel/kernels.hpp says what each does.
#pragma once

#include "gpu/queue.hpp"

namespace wick::gpu {

using kernel::Operands;
using kernel::View;

void run(Queue& queue, const kernel::Map& map, const Operands& operands);
void run(Queue& queue, const kernel::Copy& copy, const Operands& operands);
void run(Queue& queue, const kernel::Range& range, const Operands& operands);
void run(Queue& queue, const kernel::Random& random, const Operands& operands);
void run(Queue& queue, const kernel::Reduce& reduction, const Operands& operands);
void run(Queue& queue, const kernel::Gather& gather, const Operands& operands);
void run(Queue& queue, const kernel::Scatter& scatter, const Operands& operands);
void run(Queue& queue, const kernel::Scan& scan, const Operands& operands);
void run(Queue& queue, const kernel::Sort& sort, const Operands& operands);
void run(Queue& queue, const kernel::Search& search, const Operands& operands);
void run(Queue& queue, const kernel::SparseProduct& product, const Operands& operands);
void run(Queue& queue, const kernel::Require& require, const Operands& operands);
void run(Queue& queue, const kernel::Gemm& gemm, const Operands& operands);
void run(Queue& queue, const kernel::Conv& conv, const Operands& operands);
void run(Queue& queue, const kernel::Pool& pool, const Operands& operands);
void run(Queue& queue, const kernel::BatchNorm& norm, const Operands& operands);
void run(Queue& queue, const kernel::BatchNormGrad& norm, const Operands& operands);
void run(Queue& queue, const kernel::LayerNorm& norm, const Operands& operands);
void run(Queue& queue, const kernel::LayerNormGrad& norm, const Operands& operands);
void run(Queue& queue, const kernel::Softmax& softmax, const Operands& operands);
void run(Queue& queue, const kernel::CrossEntropy& loss, const Operands& operands);
void run(Queue& queue, const kernel::LstmGates& gates, const Operands& operands);
void run(Queue& queue, const kernel::Step& step, const Operands& operands);
void run(Queue& queue, const kernel::Unscale& unscale, const Operands& operands);

/// The epilogue that cuBLASLt or cuDNN could not fuse: y = activation(sums + bias + residual), in
/// one pass. Bias and residual broadcast, and may be absent. `sums` is y itself, or a float32
/// buffer.
void run_epilogue(Queue& queue, const View& y, const View& sums, const View& bias,
                  const View& residual, kernel::Epilogue activation);

/// The fallback where cuBLASLt has no algorithm. It applies no bias and no activation.
void naive_gemm(Queue& queue, const Matmul& call);

}  // namespace wick::gpu
