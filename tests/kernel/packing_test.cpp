#include "kernel/packing.hpp"

#include "kernel/plugin_errors.hpp"
#include "support/testing.hpp"

namespace wick {
namespace {

template <class Descriptor>
Descriptor repacked(const Descriptor& descriptor) {
  return std::get<Descriptor>(kernel::unpack_kernel(kernel::PackedKernel(descriptor).bytes()));
}

TEST(Packing, TheBytesAreTheIndexAndThenEachNumberWithNoPadding) {
  const kernel::PackedKernel packed(
      kernel::Reduce{kernel::Reduce::Kind::Max, 3, 258, kernel::Formula::Abs});
  EXPECT_THAT(std::vector(packed.bytes(), packed.bytes() + 20),
              testing::ElementsAre(4, 2, 3, 0, 0, 0, 0, 0, 0, 0, 2, 1, 0, 0, 0, 0, 0, 0, 1, 1));
}

TEST(Packing, AScalarKeepsItsKindAndItsExactValue) {
  for (const Scalar given :
       {Scalar(true), Scalar(INT64_MAX - 1), Scalar(0.1), Scalar(std::complex(1.5, -2.5))}) {
    const Scalar end = repacked(kernel::Range{0, 1, given}).end.value();
    EXPECT_EQ(std::tuple(end.dtype(), end.integer(), end.real(), end.imag()),
              std::tuple(given.dtype(), given.integer(), given.real(), given.imag()));
  }
  EXPECT_FALSE(repacked(kernel::Range{0, 1, {}}).end);
}

TEST(Packing, NestedDescriptorsKeepTheirFields) {
  const kernel::IntegerProduct product = repacked(
      kernel::IntegerProduct{.a = {0.5F, -3},
                             .windows = std::array<kernel::Window, 2>{{{1, 2, 3, 4}, {5, 6, 7, 8}}},
                             .groups = 9,
                             .then = kernel::Requantize{.addend = {2, 10}, .highest = 6},
                             .b_is_weight = true});
  EXPECT_EQ(product.a.scale, 0.5F);
  EXPECT_EQ(product.a.zero_point, -3);
  EXPECT_EQ(product.windows.value()[0].stride, 2);
  EXPECT_EQ(product.windows.value()[1].dilation, 8);
  EXPECT_EQ(product.groups, 9);
  EXPECT_FALSE(product.activation);
  EXPECT_EQ(product.then.value().addend.zero_point, 10);
  EXPECT_EQ(product.then.value().highest, 6);
  EXPECT_TRUE(product.b_is_weight);
}

TEST(Packing, ErrorsKeepTheirKindAndMessage) {
  const auto crossing = [](const std::function<void()>& body) {
    kernel::call_across(
        +[](const std::function<void()>* inner, wick_plugin_error* error) {
          kernel::reporting_to(error, *inner);
        },
        &body);
  };
  const std::string message(5000, 'x');
  EXPECT_NO_THROW(crossing([] {}));
  EXPECT_FAILS(crossing([&] { throw Error(ErrorKind::Index, message); }), Index, message);
  EXPECT_FAILS(crossing([] { throw std::logic_error("a bug"); }), Value, "a bug");
  EXPECT_THROW(crossing([] { throw std::bad_alloc(); }), std::bad_alloc);
}

}  // namespace
}  // namespace wick
