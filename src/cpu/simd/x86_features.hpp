// Which vector instructions an x86 CPU has, and its operating system allows. The compilers' own
// `__builtin_cpu_supports` needs a runtime library that zig lacks.
#pragma once

#if defined(__x86_64__)

#include <cpuid.h>

namespace wick::cpu {

struct X86Features {
  /// With FMA, F16C and BMI2.
  bool avx2 = false;
  /// The F, VL, DQ and BW subsets.
  bool avx512 = false;
  bool avx512_bfloat16 = false;
  bool avx512_vnni = false;
};

inline X86Features x86_features() {
  struct Registers {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  };
  const auto cpuid = [](unsigned leaf, unsigned subleaf) {
    Registers out;
    __get_cpuid_count(leaf, subleaf, &out.eax, &out.ebx, &out.ecx, &out.edx);
    return out;
  };
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };

  if (!has(cpuid(1, 0).ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return {};
  // XCR0 says which registers the operating system saves when it switches threads.
  constexpr unsigned kSavesYmm = 0x06;
  constexpr unsigned kSavesZmm = 0xE0;
  unsigned saved = 0;
  asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");

  const Registers extended = cpuid(7, 0);
  X86Features features;
  features.avx2 = has(saved, kSavesYmm) && has(extended.ebx, bit_AVX2 | bit_BMI2);
  features.avx512 = features.avx2 && has(saved, kSavesZmm) &&
                    has(extended.ebx, bit_AVX512F | bit_AVX512VL | bit_AVX512DQ | bit_AVX512BW);
  features.avx512_bfloat16 =
      features.avx512 && extended.eax >= 1 && has(cpuid(7, 1).eax, bit_AVX512BF16);
  features.avx512_vnni = features.avx512 && has(extended.ecx, bit_AVX512VNNI);
  return features;
}

}  // namespace wick::cpu

#endif
