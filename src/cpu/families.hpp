// The CPU's kernel families. kernel/kernels.hpp says what each does.
#pragma once

#include "kernel/kernels.hpp"
#include "kernel/working_types.hpp"

namespace wick::cpu {

using kernel::Operands;
using kernel::View;
using kernel::visit_float;
using kernel::visit_real;

// These take any dtype.
void run(const kernel::Map& map, const Operands& operands);
void run(const kernel::Copy& copy, const Operands& operands);
void run(const kernel::Range& range, const Operands& operands);
void run(const kernel::Random& random, const Operands& operands);
void run(const kernel::Reduce& reduce, const Operands& operands);
void run(const kernel::Gather& gather, const Operands& operands);
void run(const kernel::NonZero& nonzero, const Operands& operands);
void run(const kernel::Require& require, const Operands& operands);

// These take the dtypes that their descriptors name.
void run(const kernel::Blocks& blocks, const Operands& operands);
void run(const kernel::QuantizedGemm& gemm, const Operands& operands);
void run(const kernel::Requantize& requantize, const Operands& operands);
void run(const kernel::IntegerProduct& product, const Operands& operands);
void run(const kernel::Forest& forest, const Operands& operands);
void run(const kernel::PagedAttention& attention, const Operands& operands);
void run(const kernel::Decomposition& decomposition, const Operands& operands);
void run(const kernel::TriangularSolve& solve, const Operands& operands);
void run(const kernel::Pivots& pivots, const Operands& operands);

// This takes float32 and float64, and their complex types.
void run(const kernel::Fft& fft, const Operands& operands);

// These take only the working types: int64, float32, float64 and complex128.
void run(const kernel::Scatter& scatter, const Operands& operands);
void run(const kernel::Scan& scan, const Operands& operands);
void run(const kernel::Sort& sort, const Operands& operands);
void run(const kernel::Search& search, const Operands& operands);
void run(const kernel::Gemm& gemm, const Operands& operands);

// These take only float32 and float64.
void run(const kernel::Conv& conv, const Operands& operands);
void conv_weight_grad(const kernel::Conv& conv, const Operands& operands);
void run(const kernel::Pool& pool, const Operands& operands);
void run(const kernel::BatchNorm& norm, const Operands& operands);
void run(const kernel::BatchNormGrad& norm, const Operands& operands);
void run(const kernel::LayerNorm& norm, const Operands& operands);
void run(const kernel::LayerNormGrad& norm, const Operands& operands);
void run(const kernel::GroupNorm& norm, const Operands& operands);
void run(const kernel::SparseProduct& product, const Operands& operands);
void run(const kernel::Ctc& ctc, const Operands& operands);
void run(const kernel::Softmax& softmax, const Operands& operands);
void run(const kernel::CrossEntropy& loss, const Operands& operands);
void run(const kernel::Attention& attention, const Operands& operands);
void run(const kernel::LstmGates& gates, const Operands& operands);
void run(const kernel::Step& step, const Operands& operands);
void run(const kernel::Unscale& unscale, const Operands& operands);

}  // namespace wick::cpu
