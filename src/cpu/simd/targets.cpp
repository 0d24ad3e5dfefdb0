// Run-time CPU dispatch. Highway includes this file once for each instruction set, which compiles
// the routines for each, and `target()` picks the best that the CPU has.

#include <wick/half.hpp>
#include <wick/runtime.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "base/fail.hpp"
#include "base/os/process.hpp"
#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/x86_features.hpp"
#include "kernel/philox.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/targets.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/batch_norm-inl.hpp"
#include "cpu/simd/bytes-inl.hpp"
#include "cpu/simd/depthwise-inl.hpp"
#include "cpu/simd/epilogue-inl.hpp"
#include "cpu/simd/folds-inl.hpp"
#include "cpu/simd/gemm-inl.hpp"
#include "cpu/simd/gemv-inl.hpp"
#include "cpu/simd/group_norm-inl.hpp"
#include "cpu/simd/layer_norm-inl.hpp"
#include "cpu/simd/lstm-inl.hpp"
#include "cpu/simd/optimizer-inl.hpp"
#include "cpu/simd/pack-inl.hpp"
#include "cpu/simd/pooling-inl.hpp"
#include "cpu/simd/random-inl.hpp"
#include "cpu/simd/reduce-inl.hpp"
#include "cpu/simd/softmax-inl.hpp"
#include "cpu/simd/sparse_product-inl.hpp"
#include "cpu/simd/winograd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class T>
static void fill_routines(Routines<T>& routines) {
  fill_micro_kernels(routines);
  routines.gemv = kGemvRoutines<T, T>;
  routines.epilogue = epilogue<T>;
  routines.depthwise = depthwise<T>;
  routines.add_depthwise_weight_grad = add_depthwise_weight_grad<T>;
  routines.sparse_product = sparse_product<T>;
  routines.pack_rows = pack_rows<T>;
  routines.transpose = transpose<T>;
  routines.sum = sum<T>;
  routines.sum_columns = sum_columns<T>;
  routines.softmax = softmax<T>;
  routines.softmax_grad = softmax_grad<T>;
  routines.softmax_columns = softmax_columns<T>;
  routines.softmax_columns_grad = softmax_columns_grad<T>;
  routines.dot = dot<T>;
  routines.shift_and_scale = shift_and_scale<T>;
  routines.moments = centred_moments<T>;
  routines.layer_norm = layer_norm<T>;
  routines.layer_norm_grad = layer_norm_grad<T>;
  routines.online_softmax_step = online_softmax_step<T>;
  routines.scores_grad = scores_grad<T>;
  routines.drop_out = drop_out<T>;
  routines.lstm_gates = lstm_gates<T>;
  routines.lstm_gates_grad = lstm_gates_grad<T>;
  routines.centred_sums = centred_sums<T>;
  routines.normalize = normalize<T>;
  routines.normalize_grad_sums = normalize_grad_sums<T>;
  routines.normalize_grad = normalize_grad<T>;
  routines.normalize_planes = normalize_planes<T>;
  routines.plane_grad_sums = plane_grad_sums<T>;
  routines.group_norm_grad = {group_norm_plane_grad<T>, group_norm_row_grad<T>};
  routines.max_pool = max_pool<T>;
  routines.max_pool_grad = max_pool_grad<T>;
  routines.normalized_max_pool = normalized_max_pool<T>;
  routines.average_pool = average_pool<T>;
  routines.step = step<T>;
}

static Target make_target(std::string_view name) {
  Target target{};
  target.name = name;
  fill_routines(target.floats);
  fill_routines(target.doubles);
  target.reductions = {make_reductions<float>(), make_reductions<double>(),
                       make_reductions<int64_t>()};
  fill_bfloat16_micro_kernels(target);
  target.bfloat16_gemv = kGemvRoutines<float, BFloat16>;
  target.float16_gemv = kGemvRoutines<float, Float16>;
  target.winograd = {from_patch, from_filter, to_results, from_results, to_filter};
  target.copy_bytes = copy_bytes;
  target.fill_elements = fill_elements;
  target.philox = philox;
  target.normals = normals;
  return target;
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace wick::cpu {
namespace {

Target choose_target() {
#if HWY_ARCH_X86_64
  const std::string cap = os::environment("WICK_CPU").value_or("avx512");
  if (cap != "avx512" && cap != "avx2" && cap != "portable") {
    fail(ErrorKind::Value, R"(WICK_CPU is "{}": expected avx512, avx2 or portable)", cap);
  }
  const X86Features features = x86_features();
  if (features.avx512 && cap == "avx512") return N_AVX3::make_target("avx512");
  if (features.avx2 && cap != "portable") return N_AVX2::make_target("avx2");
  return HWY_STATIC_DISPATCH(make_target)("portable");
#else
  const std::string_view name =
      HWY_ARCH_ARM && HWY_STATIC_TARGET < HWY_EMU128 ? "neon" : "portable";
  if (const auto cap = os::environment("WICK_CPU"); cap && *cap != name) {
    fail(ErrorKind::Value, R"(WICK_CPU is "{}": this build has only {})", *cap, name);
  }
  return HWY_STATIC_DISPATCH(make_target)(name);
#endif
}

}  // namespace

const Target& target() {
  static const Target chosen = choose_target();
  return chosen;
}

}  // namespace wick::cpu

std::string_view wick::cpu_target() { return cpu::target().name; }

#endif
