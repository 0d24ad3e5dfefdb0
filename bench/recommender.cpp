#include "recommender.hpp"

#include <wick/wick.hpp>

namespace bench {
namespace {

using wick::Tensor;
namespace optim = wick::optim;

constexpr std::int64_t kTables = 5;
constexpr std::int64_t kRows = 1'000'000;
constexpr std::int64_t kWidth = 32;
/// Each table repeats a block of this many rows, so that both sides can make it from a formula.
constexpr std::int64_t kBlockRows = 1000;

class Recommender {
 public:
  Recommender(const std::string& name, const wick::StateDict& inputs)
      : batches_(inputs.at("x")), target_(inputs.at("target")) {
    const Tensor block = wick::arange(kBlockRows * kWidth).view({kBlockRows, kWidth});
    for (std::int64_t i = 0; i < kTables; ++i)
      tables_.push_back(((block + i).sin() / 100).repeat({kRows / kBlockRows, 1}).requires_grad_());
    if (name.ends_with("sgd")) {
      optimizer_ = std::make_unique<optim::SGD>(tables_);
    } else if (name.ends_with("adagrad")) {
      optimizer_ = std::make_unique<optim::Adagrad>(tables_);
    } else {
      optimizer_ = std::make_unique<optim::SparseAdam>(tables_);
    }
  }

  Tensor step() {
    optimizer_->zero_grad();
    head_optimizer_.zero_grad();
    const Tensor batch = batches_[steps_++ % batches_.size(0)];
    std::vector<Tensor> features;
    for (std::int64_t i = 0; i < kTables; ++i)
      features.push_back(wick::embedding(batch[i], tables_[i], {.sparse = true}));
    Tensor loss = wick::mse_loss(wick::linear(wick::cat(features, 1), head_), target_);
    loss.backward();
    optimizer_->step();
    head_optimizer_.step();
    return loss;
  }

  /// Returns how far the first step moves the rows of a table, and the third step's loss.
  wick::StateDict first_steps() {
    const auto rows = [&] { return tables_[0].detach().index_select(0, batches_[0][0]); };
    const Tensor before = rows();
    step();
    const Tensor moved = rows() - before;
    step();
    return {{"moved", moved}, {"loss", step().detach()}};
  }

 private:
  Tensor batches_;
  Tensor target_;
  Tensor head_ = wick::arange(kTables * kWidth).cos().view({1, -1}).detach().requires_grad_();
  optim::SGD head_optimizer_{{head_}};
  std::vector<Tensor> tables_;
  std::unique_ptr<optim::Optimizer> optimizer_;
  std::int64_t steps_ = 0;
};

}  // namespace

Row recommender_row(const std::string& name, const wick::StateDict& inputs) {
  const auto model = std::make_shared<Recommender>(name, inputs);
  return {model->first_steps(), [model] { model->step(); }};
}

}  // namespace bench
