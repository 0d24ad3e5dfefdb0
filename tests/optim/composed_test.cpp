// conformance/optimizers.py compares the arithmetic of these optimizers with PyTorch's.
#include "support/testing.hpp"

namespace wick {
namespace {

template <class Kind>
class Composed : public WithFolder {
 protected:
  static void descend(optim::Optimizer& optimizer, int steps) {
    for (int step = 0; step < steps; ++step) {
      optimizer.zero_grad();
      const Tensor& table = optimizer.parameters()[0];
      embedding(arange(table.size(0)), table, {.sparse = true}).square().sum().backward();
      optimizer.step();
    }
  }
};

using ComposedKinds = testing::Types<optim::RAdam, optim::Adamax, optim::Adadelta, optim::Adafactor,
                                     optim::Muon, optim::SparseAdam>;
TYPED_TEST_SUITE(Composed, ComposedKinds, );

TYPED_TEST(Composed, ResumesFromACheckpointWithTheSameBits) {
  for (const DType dtype : {DType::Float32, DType::BFloat16}) {
    const Tensor start = randn({20, 6}).to(dtype);
    const Tensor first = start.clone().requires_grad_();
    TypeParam running({first}, {.lr = 0.05});
    this->descend(running, 4);
    save_checkpoint(this->folder / "run.safetensors", {{"optimizer", running}});
    const Tensor second = first.detach().clone().requires_grad_();
    TypeParam resumed({second});
    load_checkpoint(this->folder / "run.safetensors", {{"optimizer", resumed}});
    this->descend(running, 4);
    this->descend(resumed, 4);
    EXPECT_EQ(bits_of(first), bits_of(second));
    const Tensor stepped =
        dtype == DType::Float32 ? first : running.state_dict().at("state.0.master");
    EXPECT_LT(stepped.square().sum().item<double>(),
              start.to(DType::Float32).square().sum().item<double>());
  }
}

TYPED_TEST(Composed, SkipsAStepThatOverflows) {
  const Tensor table = ones({2, 2}, {.requires_grad = true});
  TypeParam optimizer({table});
  optim::GradScaler scaler;
  scaler.scale(embedding(tensor({1}), table, {.sparse = true}).sum() * kInf).backward();
  scaler.step(optimizer);
  EXPECT_THAT(table, HasValues({1, 1, 1, 1}));
  EXPECT_FALSE(optimizer.state_dict().contains("state.0.step"));
}

TYPED_TEST(Composed, StepsEmptyParameters) {
  TypeParam optimizer({zeros({0, 3}, {.requires_grad = true})});
  this->descend(optimizer, 2);
  EXPECT_THAT(optimizer.state_dict().at("state.0.step"), HasValues({2}));
}

TEST(ComposedOptimizers, RefuseBadOptionsAndParameters) {
  const Tensor matrix = ones({2, 2});
  EXPECT_FAILS(optim::Adadelta({matrix}, {.rho = 1.5}), Value, "rho must be from 0 to 1");
  EXPECT_FAILS(optim::Adafactor({matrix}, {.eps1 = kNaN}), Value, "eps1");
  EXPECT_FAILS(optim::Adafactor({ones({2}, {DType::Complex64})}), DType, "real parameters");
  EXPECT_FAILS(optim::Muon({matrix}, {.ns_steps = 100}), Value, "ns_steps");
  optim::Muon muon({matrix}, {.momentum = 0});
  EXPECT_FAILS(muon.add_param_group({ones({2})}), Shape, "only 2-d");
  EXPECT_EQ(muon.param_groups().size(), 1);
}

}  // namespace
}  // namespace wick
