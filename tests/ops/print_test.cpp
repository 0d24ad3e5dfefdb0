#include <complex>

#include "support/testing.hpp"

namespace wick {
namespace {

// The layouts are those that PyTorch prints for the same values.

TEST(Print, ChoosesOneNotation) {
  EXPECT_EQ(to_string(tensor({-1.0, 20.0})), "tensor([-1., 20.])");
  EXPECT_EQ(to_string(tensor({0.5, -12.25, kNaN, kInf})),
            "tensor([  0.5000, -12.2500,      nan,      inf])");
  EXPECT_EQ(to_string(tensor({1e-5, 1.0})), "tensor([1.0000e-05, 1.0000e+00])");
  EXPECT_EQ(to_string(tensor({true, false})), "tensor([ True, False])");
  EXPECT_EQ(to_string(tensor({std::complex(1.0, -2.5)})), "tensor([1.-2.5000j])");
  EXPECT_EQ(to_string(tensor(0.0)), "tensor(0.)");
}

TEST(Print, NotesWhatIsNotEvident) {
  EXPECT_EQ(to_string(tensor({1, 200}, {DType::UInt8})), "tensor([  1, 200], dtype=uint8)");
  EXPECT_EQ(to_string(empty({0, 3})), "tensor([], shape=[0, 3])");
  const Tensor x = ones({1}, {.requires_grad = true});
  EXPECT_EQ(to_string(x), "tensor([1.], requires_grad=true)");
  EXPECT_EQ(to_string(x * 2), "tensor([2.], grad_fn=<mul>)");
  EXPECT_EQ(to_string(Tensor()), "tensor(undefined)");
}

TEST(Print, NestsWrapsAndAbridges) {
  EXPECT_EQ(to_string(arange(4).view({2, 2, 1})), R"(tensor([[[0],
         [1]],

        [[2],
         [3]]]))");
  EXPECT_EQ(to_string(arange(20)),
            R"(tensor([ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15, 16, 17,
        18, 19]))");
  EXPECT_EQ(to_string(arange(1600).view({40, 40})),
            R"(tensor([[   0,    1,    2,  ...,   37,   38,   39],
        [  40,   41,   42,  ...,   77,   78,   79],
        [  80,   81,   82,  ...,  117,  118,  119],
        ...,
        [1480, 1481, 1482,  ..., 1517, 1518, 1519],
        [1520, 1521, 1522,  ..., 1557, 1558, 1559],
        [1560, 1561, 1562,  ..., 1597, 1598, 1599]]))");
}

}  // namespace
}  // namespace wick
