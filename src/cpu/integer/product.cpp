#include "base/fail.hpp"
#include "cpu/families.hpp"

namespace wick::cpu {

void run(const kernel::Requantize& /*requantize*/, const Operands& /*operands*/) {
  fail(ErrorKind::Value, "the CPU has no integer kernels");
}

void run(const kernel::IntegerProduct& /*product*/, const Operands& /*operands*/) {
  fail(ErrorKind::Value, "the CPU has no integer kernels");
}

}  // namespace wick::cpu
