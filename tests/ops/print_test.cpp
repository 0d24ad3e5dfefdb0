#include <complex>

#include "support/testing.hpp"

namespace wick {
namespace {

/// Prints a tensor without the note that names its GPU, and checks that the note was there.
std::string printed(const Tensor& x) {
  std::string text = to_string(x);
  const std::string note = x.device().is_cpu() ? "" : ", device=" + to_string(x.device());
  return text.erase(text.find(note), note.size());
}

// The layouts are those that PyTorch prints for the same values.

TEST(Print, ChoosesOneNotation) {
  EXPECT_EQ(printed(tensor({-1.0, 20.0})), "tensor([-1., 20.])");
  EXPECT_EQ(printed(tensor({0.5, -12.25, kNaN, kInf})),
            "tensor([  0.5000, -12.2500,      nan,      inf])");
  EXPECT_EQ(printed(tensor({1e-5, 1.0})), "tensor([1.0000e-05, 1.0000e+00])");
  EXPECT_EQ(printed(tensor({true, false})), "tensor([ True, False])");
  EXPECT_EQ(printed(tensor({std::complex(1.0, -2.5)})), "tensor([1.-2.5000j])");
  EXPECT_EQ(printed(tensor(0.0)), "tensor(0.)");
}

TEST(Print, NotesWhatIsNotEvident) {
  EXPECT_EQ(printed(tensor({1, 200}, {DType::UInt8})), "tensor([  1, 200], dtype=uint8)");
  EXPECT_EQ(printed(empty({0, 3})), "tensor([], shape=[0, 3])");
  const Tensor x = ones({1}, {.requires_grad = true});
  EXPECT_EQ(printed(x), "tensor([1.], requires_grad=true)");
  EXPECT_EQ(printed(x * 2), "tensor([2.], grad_fn=<mul>)");
  EXPECT_EQ(to_string(Tensor()), "tensor(undefined)");
}

TEST(Print, NestsWrapsAndAbridges) {
  EXPECT_EQ(printed(arange(4).view({2, 2, 1})), R"(tensor([[[0],
         [1]],

        [[2],
         [3]]]))");
  EXPECT_EQ(printed(arange(20)),
            R"(tensor([ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15, 16, 17,
        18, 19]))");
  EXPECT_EQ(printed(arange(1600).view({40, 40})),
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
