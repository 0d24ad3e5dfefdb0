#include <wick/data.hpp>

#include <algorithm>

#include "data/epoch.hpp"
#include "data/indices.hpp"
#include "kernel/philox.hpp"
#include "ops/op.hpp"
#include "tensor/generator.hpp"

namespace wick::data {
namespace {

/// The index under which an epoch's order is drawn. No example has it.
constexpr int64_t kOrderIndex = -1;

constexpr int64_t kMostWorkers = 1024;

int64_t batches_in(int64_t examples, const LoaderOptions& options) {
  return options.drop_last ? examples / options.batch_size : ceil_div(examples, options.batch_size);
}

std::vector<int64_t> order_of(const Dataset& dataset, const LoaderOptions& options,
                              const Generator& generator) {
  const Op op("DataLoader");
  if (!options.sampler) return all_indices(dataset, options.shuffle, generator);
  std::vector<int64_t> order = options.sampler->draw(generator);
  check_indices(order, size_of(dataset));
  return order;
}

}  // namespace

Generator BatchRequest::generator_for(int64_t index) const {
  return Generator(kernel::wide_word(kernel::philox(seed, index, epoch), 0));
}

DataLoader::DataLoader(SharedDataset dataset, LoaderOptions options)
    : dataset_(std::move(dataset)), options_(std::move(options)) {
  const Op op("DataLoader");
  size_of(*dataset_);
  if (options_.batch_size < 1)
    fail(ErrorKind::Value, "batch_size must be positive, not {}", options_.batch_size);
  if (options_.shuffle && options_.sampler)
    fail(ErrorKind::Value, "a sampler gives the order, so shuffle cannot be set with it");
  if (options_.num_workers < 0 || options_.num_workers > kMostWorkers) {
    fail(ErrorKind::Value, "num_workers must be from 0 to {}, not {}", kMostWorkers,
         options_.num_workers);
  }
  if (options_.prefetch_factor < 1)
    fail(ErrorKind::Value, "prefetch_factor must be positive, not {}", options_.prefetch_factor);
  const GeneratorState state = claim_blocks(options_.generator, 1);
  seed_ = kernel::wide_word(kernel::philox(state.seed, state.offset), 0);
}

int64_t DataLoader::size() const {
  const Op op("DataLoader");
  return batches_in(options_.sampler ? options_.sampler->size() : size_of(*dataset_), options_);
}

void DataLoader::set_epoch(int64_t epoch) {
  if (epoch < 0) fail(ErrorKind::Value, "set_epoch: the epoch cannot be negative, as {} is", epoch);
  epoch_ = epoch;
}

DataLoader::Iterator DataLoader::begin() {
  const BatchRequest whole{{}, seed_, epoch_};
  const auto order = std::make_shared<const std::vector<int64_t>>(
      order_of(*dataset_, options_, whole.generator_for(kOrderIndex)));
  const auto load = [order, whole, dataset = dataset_, collate = options_.collate_fn,
                     size = options_.batch_size](int64_t number) {
    BatchRequest request = whole;
    const std::span rest = std::span(*order).subspan(number * size);
    request.indices = rest.first(std::min(size, std::ssize(rest)));
    return collate ? collate(dataset->get_examples(request)) : dataset->get_batch(request);
  };
  Iterator pass;
  pass.batches_ = batches_in(std::ssize(*order), options_);
  pass.epoch_ = std::make_shared<detail::Epoch>(load, pass.batches_, options_);
  ++epoch_;
  return pass;
}

Batch DataLoader::Iterator::operator*() const {
  if (position_ >= batches_) fail(ErrorKind::Index, "DataLoader: the epoch has ended");
  return epoch_->get(position_);
}

DataLoader::Iterator& DataLoader::Iterator::operator++() {
  position_ = std::min(position_ + 1, batches_);
  return *this;
}

}  // namespace wick::data
