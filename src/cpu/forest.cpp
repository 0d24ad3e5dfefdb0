#include "base/fail.hpp"
#include "cpu/families.hpp"

namespace wick::cpu {

void run(const kernel::Forest& /*forest*/, const Operands& /*operands*/) {
  fail(ErrorKind::Value, "the CPU has no kernel for trees");
}

}  // namespace wick::cpu
