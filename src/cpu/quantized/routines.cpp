#include "cpu/quantized/routines.hpp"

#include "base/os/process.hpp"
#include "cpu/simd/routines.hpp"
#include "cpu/simd/x86_features.hpp"

namespace wick::cpu {

const QuantizedRoutines& quantized_routines() {
  static const QuantizedRoutines& best = []() -> const QuantizedRoutines& {
#if defined(__x86_64__)
    if (target().name == "avx512" && x86_features().avx512_vnni) return vnni_routines();
    if (target().name != "portable") return avx2_routines();
#elif defined(__aarch64__)
    if (os::has_arm_dot_products()) return neon_routines();
#endif
    return portable_routines();
  }();
  return best;
}

}  // namespace wick::cpu
