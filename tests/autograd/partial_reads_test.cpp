// Loops that read or write a tensor a row at a time.
#include "support/testing.hpp"

namespace wick {
namespace {

constexpr int64_t kRows = 500;

using Read = std::function<Tensor(const Tensor& x, int64_t row)>;

const std::vector<Read>& reads() {
  static const std::vector<Read> all{
      [](const Tensor& x, int64_t i) { return x[i]; },
      [](const Tensor& x, int64_t i) { return x.narrow(0, i, 1); },
      [](const Tensor& x, int64_t i) { return x.index({Slice(i, i + 1), Slice()}); },
      [](const Tensor& x, int64_t i) { return x.index_select(0, tensor({i})); },
      [](const Tensor& x, int64_t i) { return x.index({tensor({i})}); },
      [](const Tensor& x, int64_t i) { return x.t().select(1, i); },
      [](const Tensor& x, int64_t i) { return x.flatten().narrow(0, i * x.size(1), x.size(1)); },
      [](const Tensor& x, int64_t i) { return embedding(tensor({i}), x); }};
  return all;
}

/// The bytes of all the tensors that the backward makes, which stand in for its time.
int64_t bytes_in_backward(const Tensor& loss) {
  const Profile profile;
  {
    const Profiler recording(profile);
    loss.backward();
  }
  int64_t bytes = 0;
  for (const OpTotals& op : profile.key_averages()) bytes += op.allocated_bytes;
  return bytes;
}

TEST(PartialReads, BackwardThroughEachRowIsLinearInTheirNumber) {
  for (const Read& read : reads()) {
    const Tensor x = zeros({kRows, 4}, {.requires_grad = true});
    Tensor loss = zeros({});
    for (int64_t i = 0; i < kRows; ++i) loss = loss + (read(x, i) * i).sum();
    EXPECT_LT(bytes_in_backward(loss), 50 * x.nbytes());
    EXPECT_THAT(x.grad(), IsNear(arange(1.0 * kRows).unsqueeze(1).expand({kRows, 4})));
  }
}

TEST(PartialReads, BackwardThroughAWriteToEachRowIsLinearToo) {
  const Tensor x = ones({4}, {.requires_grad = true});
  const Tensor rows = zeros({kRows, 4});
  for (int64_t i = 0; i < kRows; ++i) rows[i].copy_(x * i);
  EXPECT_LT(bytes_in_backward(rows.sum()), 50 * rows.nbytes());
  EXPECT_THAT(x.grad(), IsNear(full({4}, 0.5 * kRows * (kRows - 1))));
}

TEST(PartialReads, NeverWriteToAGradientThatOthersHold) {
  const Tensor x = zeros({2}, {.requires_grad = true});
  const Tensor first = x[0];
  const Tensor seed = tensor({1.0, 2.0});
  (first + x).backward(seed);
  EXPECT_THAT(x.grad(), HasValues({4, 2}));

  const Tensor y = x * 1;
  y[0].copy_(x[1]);
  y.backward(seed);
  EXPECT_THAT(seed, HasValues({1, 2}));
  EXPECT_THAT(x.grad(), HasValues({4, 5}));
}

TEST(PartialReads, ReachAViewWhoseOwnGradientIsWanted) {
  const Tensor x = zeros({2, 1}, {.requires_grad = true});
  const Tensor view = x.flatten();
  const Tensor part = view[1];
  const Tensor loss = part + x.sum();
  EXPECT_THAT(grad(loss, {view, x})[0], HasValues({0, 1}));
  view.retain_grad();
  loss.backward();
  EXPECT_THAT(view.grad(), HasValues({0, 1}));
  EXPECT_THAT(x.grad(), HasValues({1, 2}));
}

TEST(PartialReads, HaveGradientsOfTheSecondOrder) {
  for (const Read& read : reads()) {
    const auto function = [&](const std::vector<Tensor>& x) {
      return (read(x[0], 0) * read(x[0], 2) * read(x[0], 0)).sum() + (x[0] * x[0]).sum() +
             read(x[0], 1).sin().sum();
    };
    EXPECT_TRUE(gradcheck(function, {variable({3, 2})}));
    EXPECT_TRUE(gradgradcheck(function, {variable({3, 2})}));
  }
}

}  // namespace
}  // namespace wick
