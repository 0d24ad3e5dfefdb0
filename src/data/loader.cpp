#include <wick/data.hpp>

#include <algorithm>

#include "kernel/philox.hpp"
#include "ops/op.hpp"
#include "tensor/generator.hpp"

namespace wick::data {
namespace {

/// The index under which an epoch's order is drawn. No example has it.
constexpr int64_t kOrderIndex = -1;

}  // namespace

Generator BatchRequest::generator_for(int64_t index) const {
  return Generator(kernel::wide_word(kernel::philox(seed, index, epoch), 0));
}

DataLoader::DataLoader(std::shared_ptr<const Dataset> dataset, const LoaderOptions& options)
    : dataset_(std::move(dataset)), options_(options) {
  const Op op("DataLoader");
  if (!dataset_) fail(ErrorKind::Value, "the data set is null");
  if (options.batch_size < 1)
    fail(ErrorKind::Value, "batch_size must be positive, not {}", options.batch_size);
  const GeneratorState state = claim_blocks(options.generator, 1);
  seed_ = kernel::wide_word(kernel::philox(state.seed, state.offset), 0);
}

int64_t DataLoader::size() const {
  const int64_t examples = dataset_->size();
  if (examples < 0)
    fail(ErrorKind::Value, "DataLoader: the data set gives its size as {}", examples);
  return options_.drop_last ? examples / options_.batch_size
                            : ceil_div(examples, options_.batch_size);
}

void DataLoader::set_epoch(int64_t epoch) {
  if (epoch < 0) fail(ErrorKind::Value, "set_epoch: the epoch cannot be negative, as {} is", epoch);
  epoch_ = epoch;
}

DataLoader::Iterator DataLoader::begin() {
  const int64_t batches = size();
  const int64_t examples = dataset_->size();
  const Generator generator = BatchRequest{{}, seed_, epoch_}.generator_for(kOrderIndex);
  Iterator pass;
  const DefaultDevice on_host(Device::cpu());
  pass.order_ =
      (options_.shuffle ? randperm(examples, {generator}) : arange(examples)).to_vector<int64_t>();
  if (options_.drop_last) pass.order_.resize(batches * options_.batch_size);
  pass.dataset_ = dataset_;
  pass.batch_size_ = options_.batch_size;
  pass.seed_ = seed_;
  pass.epoch_ = epoch_++;
  return pass;
}

Batch DataLoader::Iterator::operator*() const {
  if (position_ >= order_.size()) fail(ErrorKind::Index, "DataLoader: the epoch has ended");
  return dataset_->get_batch(
      {std::span(order_).subspan(position_, std::min(batch_size_, order_.size() - position_)),
       seed_, epoch_});
}

DataLoader::Iterator& DataLoader::Iterator::operator++() {
  position_ = std::min(position_ + batch_size_, order_.size());
  return *this;
}

}  // namespace wick::data
