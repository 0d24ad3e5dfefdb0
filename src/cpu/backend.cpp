// The CPU backend. It dispatches each kernel descriptor to its `run` function. If that function
// takes only the working types, other operands are converted to temporary copies around the call.
#include "cpu/backend.hpp"

#include <algorithm>
#include <deque>

#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/gemm/packed_bfloat16.hpp"
#include "cpu/pack_cache.hpp"
#include "cpu/working_type.hpp"
#include "kernel/domain.hpp"

namespace wick::cpu {
namespace {

using kernel::kIsOneOf;

/// Kernels whose operands are not converted. An optimizer passes a step only working types, and its
/// scalar state must stay in float64.
template <class K>
constexpr bool kTakesAnyDType =
    kIsOneOf<K, kernel::Map, kernel::Copy, kernel::Range, kernel::Random, kernel::Reduce,
             kernel::Gather, kernel::Sort, kernel::Search, kernel::NonZero, kernel::Require,
             kernel::Blocks, kernel::QuantizedGemm, kernel::Requantize, kernel::IntegerProduct,
             kernel::Forest, kernel::PagedAttention, kernel::Fft, kernel::Decomposition,
             kernel::TriangularSolve, kernel::Pivots, kernel::Step>;

/// Kernels whose outputs must be converted on the way in too, because they update them or may leave
/// them unwritten.
template <class K>
constexpr bool kReadsOutputs = kIsOneOf<K, kernel::Scatter, kernel::BatchNorm, kernel::Unscale>;

/// Whether a kernel only moves these operands' elements, and so takes their dtype as it is.
bool only_moves(const auto& /*kernel*/, const Operands& /*operands*/) { return false; }
bool only_moves(const kernel::Scatter& scatter, const Operands& /*operands*/) {
  return scatter.kind == kernel::Scatter::Kind::Assign;
}
bool only_moves(const kernel::Pool& /*pool*/, const Operands& operands) {
  return element_size(operands.in().dtype) == 1;
}

/// Whether the kernel takes this operand unconverted. A GEMM widens B block by block, because B is
/// usually a large weight. With `PackedBFloat16`, it widens neither A nor B.
bool widens_itself(const auto& /*kernel*/, const Operands& /*operands*/, const View& /*view*/) {
  return false;
}
bool widens_itself(const kernel::Gemm& /*gemm*/, const Operands& operands, const View& view) {
  return view.present && is_floating_point(view.dtype) &&
         (&view == &operands.in(1) || (&view == &operands.in(0) && uses_packed_bfloat16(operands)));
}

void copy(const View& to, const View& from) {
  if (to.count > 0) run(kernel::Copy{}, {{&to, 1}, {&from, 1}});
}

/// A temporary for an operand, in a working type and with the same order of strides.
struct Widened {
  Widened(const View& narrow, DType dtype)
      : strides(narrow.contiguous ? contiguous_strides(narrow.sizes)
                                  : dense_strides_like(narrow.sizes, narrow.strides)),
        memory(checked_mul(narrow.count, element_size(dtype))),
        view{.data = memory.data(),
             .sizes = narrow.sizes,
             .strides = strides,
             .count = narrow.count,
             .dtype = dtype,
             .contiguous = narrow.contiguous,
             .present = true} {}

  Shape strides;
  Buffer<std::byte> memory;
  View view;
};

/// Runs a kernel that knows only the working types, on copies of the operands that have others.
template <class K>
void run_widened(const K& kernel, const Operands& operands) {
  const DType dtype =
      working_dtype(operands.out().present ? operands.out().dtype : operands.in().dtype);
  // Indices, positions, counts and flags stay as they are.
  const auto is_narrow = [&](const View& view) {
    return view.present && view.dtype != dtype && is_inexact(view.dtype) == is_inexact(dtype);
  };
  if (std::ranges::none_of(operands.outputs, is_narrow) &&
      std::ranges::none_of(operands.inputs, is_narrow)) {
    run(kernel, operands);
    return;
  }
  std::deque<Widened> copies;
  const auto widen = [&](std::span<const View> narrow, bool read) {
    std::vector<View> views(narrow.begin(), narrow.end());
    for (std::size_t i = 0; i < views.size(); ++i) {
      View& view = views[i];
      if (!is_narrow(view) || widens_itself(kernel, operands, narrow[i])) continue;
      const View& wide = copies.emplace_back(view, dtype).view;
      if (read) copy(wide, view);
      view = wide;
    }
    return views;
  };
  const std::vector<View> outputs = widen(operands.outputs, kReadsOutputs<K>);
  run(kernel, {outputs, widen(operands.inputs, /*read=*/true)});
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (is_narrow(operands.out(i))) copy(operands.out(i), outputs[i]);
  }
}

class Cpu final : public kernel::Backend {
 public:
  void* allocate(int /*device*/, int64_t bytes) override { return cpu::allocate(bytes); }
  void release(int /*device*/, void* memory, int64_t bytes) noexcept override {
    cpu::release(memory, bytes);
  }
  void forget(const kernel::WriteLog& log) noexcept override { forget_packs(log); }

  [[nodiscard]] bool supports(const kernel::Kernel& kernel, DType dtype) const override {
    return is_defined(kernel, dtype);
  }

  void launch(int /*device*/, const kernel::Kernel& any, const Operands& operands) override {
    std::visit(
        [&]<class K>(const K& kernel) {
          if constexpr (kTakesAnyDType<K>) {
            run(kernel, operands);
          } else {
            only_moves(kernel, operands) ? run(kernel, operands) : run_widened(kernel, operands);
          }
        },
        any);
  }

  MemoryStats memory_stats(int /*device*/) override {
    MemoryStats stats = allocator_stats();
    stats.packed_bytes = packed_bytes();
    return stats;
  }
  void reset_peak(int /*device*/) override { cpu::reset_peak(); }
  void empty_cache(int /*device*/) override {
    trim_packs(0);
    release_cached();
  }
  void set_cache_limit(int /*device*/, int64_t bytes) override {
    trim_packs(bytes);
    cpu::set_cache_limit(bytes);
  }
};

}  // namespace

kernel::Backend& backend() {
  static constinit Cpu instance;
  return instance;
}

}  // namespace wick::cpu
