#include "cpu/backend.hpp"

#include <algorithm>
#include <deque>

#include "cpu/allocator.hpp"
#include "cpu/families.hpp"
#include "cpu/pack_cache.hpp"
#include "cpu/working_type.hpp"

namespace wick::cpu {
namespace {

template <class T, class... Options>
constexpr bool kIsOneOf = (std::same_as<T, Options> || ...);

template <class K>
constexpr bool kTakesAnyDType = kIsOneOf<K, kernel::Map, kernel::Copy, kernel::Range,
                                         kernel::Random, kernel::Reduce, kernel::Gather>;

/// The kernels that add to their outputs, or may fail after writing none of them.
template <class K>
constexpr bool kReadsOutputs =
    kIsOneOf<K, kernel::ScatterAdd, kernel::BatchNorm, kernel::SgdStep, kernel::AdamWStep>;

void copy(const View& to, const View& from) {
  if (to.count > 0) run(kernel::Copy{}, {{&to, 1}, {&from, 1}});
}

/// An operand's stand-in in a working type, with the same order of strides.
struct Widened {
  Widened(const View& narrow, DType dtype)
      : strides(narrow.contiguous ? contiguous_strides(narrow.sizes)
                                  : dense_strides_like(narrow.sizes, narrow.strides)),
        memory(checked_mul(narrow.count, element_size(dtype))),
        view{memory.data(), narrow.sizes, strides,           narrow.count,
             nullptr,       dtype,        narrow.contiguous, true} {}

  Shape strides;
  Buffer<std::byte> memory;
  View view;
};

/// Runs a kernel that knows only the working types, on copies of the operands that have others.
template <class K>
void run_widened(const K& kernel, const Operands& operands) {
  const DType dtype =
      working_dtype(operands.out().present ? operands.out().dtype : operands.in().dtype);
  // Indices and positions stay as they are.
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
    for (View& view : views) {
      if (!is_narrow(view)) continue;
      const View& wide = copies.emplace_back(view, dtype).view;
      if (read) copy(wide, view);
      view = wide;
    }
    return views;
  };
  const std::vector<View> outputs = widen(operands.outputs, kReadsOutputs<K>);
  run(kernel, {outputs, widen(operands.inputs, true)});
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (is_narrow(operands.out(i))) copy(operands.out(i), outputs[i]);
  }
}

bool supports(const kernel::Kernel& any, DType dtype) {
  return std::visit(
      [&]<class K>(const K& kernel) {
        if constexpr (std::same_as<K, kernel::Map>) {
          return has_formula(kernel);
        } else if constexpr (std::same_as<K, kernel::Reduce>) {
          return kernel.kind == kernel::Reduce::Kind::Sum || !is_complex(dtype);
        } else if constexpr (std::same_as<K, kernel::Gemm>) {
          return is_floating_point(dtype) || (dtype != DType::Bool && !kernel.activation);
        } else {
          return kTakesAnyDType<K> || std::same_as<K, kernel::ScatterAdd> ||
                 is_floating_point(dtype);
        }
      },
      any);
}

void launch(int /*device*/, const kernel::Kernel& any, const Operands& operands) {
  std::visit(
      [&]<class K>(const K& kernel) {
        if constexpr (kTakesAnyDType<K>) {
          run(kernel, operands);
        } else {
          run_widened(kernel, operands);
        }
      },
      any);
}

}  // namespace

constinit const kernel::Backend kBackend{
    .allocate = [](int, int64_t bytes) { return allocate(bytes); },
    .release = [](int, void* memory, int64_t bytes) { release(memory, bytes); },
    .forget = forget_packs,
    .supports = supports,
    .launch = launch,
    .memory_stats =
        [](int) {
          MemoryStats stats = allocator_stats();
          stats.packed_bytes = packed_bytes();
          return stats;
        },
    .reset_peak = [](int) { reset_peak(); },
    .empty_cache =
        [](int) {
          trim_packs(0);
          release_cached();
        },
    .set_cache_limit =
        [](int, int64_t bytes) {
          trim_packs(bytes);
          set_cache_limit(bytes);
        },
};

}  // namespace wick::cpu
