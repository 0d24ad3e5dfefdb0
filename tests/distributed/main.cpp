// `mpirun -n N wick_rank_tests [DEVICE]` runs these tests on each rank. Alone, it is a world of
// one.
#include "support/testing.hpp"

namespace wick {

static Device device_under_test;

Device test_device() { return device_under_test; }

}  // namespace wick

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (argc > 1) wick::device_under_test = wick::Device::parse(argv[1]);
  const char* timeout = std::getenv("TIMEOUT_SECONDS");
  wick::distributed::init_process_group(
      {.timeout_seconds = timeout != nullptr ? std::stod(timeout) : 60});
  const wick::DefaultDevice placement(wick::device_under_test);
  if (RUN_ALL_TESTS() != 0) return 1;
  wick::distributed::destroy_process_group();
  return 0;
}
