#include <wick/data.hpp>

#include <algorithm>

#include "data/epoch.hpp"
#include "data/indices.hpp"
#include "kernel/philox.hpp"
#include "ops/op.hpp"
#include "optim/state_reader.hpp"
#include "tensor/generator.hpp"

namespace wick::data {
namespace {

/// The index that seeds an epoch's shuffle. No example has it, so their random streams differ.
constexpr int64_t kOrderIndex = -1;

constexpr int64_t kMostWorkers = 1024;

int64_t batches_in(int64_t examples, const DataLoaderOptions& options) {
  return options.drop_last ? examples / options.batch_size : ceil_div(examples, options.batch_size);
}

std::vector<int64_t> order_of(const Dataset& dataset, const DataLoaderOptions& options,
                              const Generator& generator) {
  const Op op("DataLoader");
  if (!options.sampler) return all_indices(dataset, options.shuffle, generator);
  std::vector<int64_t> order = options.sampler->draw(generator);
  check_indices(order, size_of(dataset));
  return order;
}

Batch without_rows(Batch batch) {
  for (Tensor& field : batch) {
    if (field.defined() && field.dim() > 0) field = narrow(field, 0, 0, 0);
  }
  return batch;
}

}  // namespace

Generator BatchRequest::generator_for(int64_t index) const {
  return Generator(kernel::wide_word(kernel::philox(seed, index, epoch), 0));
}

DataLoader::DataLoader(SharedDataset dataset, DataLoaderOptions options)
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
  if (options_.rank < 0 || options_.rank >= options_.world_size) {
    fail(ErrorKind::Value, "there is no rank {} in a world_size of {}", options_.rank,
         options_.world_size);
  }
  const GeneratorState state = claim_blocks(options_.generator, 1);
  seed_ = kernel::wide_word(kernel::philox(state.seed, state.offset), 0);
}

int64_t DataLoader::size() const {
  const Op op("DataLoader");
  return batches_in(options_.sampler ? options_.sampler->size() : size_of(*dataset_), options_);
}

void DataLoader::set_epoch(int64_t epoch) {
  if (epoch < 0) fail(ErrorKind::Value, "set_epoch: the epoch cannot be negative, as {} is", epoch);
  // A loop that calls this for every epoch must keep the position that a checkpoint just restored.
  if (std::exchange(epoch_, epoch) != epoch) first_batch_ = 0;
  progress_ = nullptr;
}

StateDict DataLoader::state_dict() const {
  const Op op("state_dict");
  const bool within = progress_ && !progress_->ended;
  const int64_t examples = options_.sampler ? options_.sampler->size() : size_of(*dataset_);
  return {{"seed", optim::state_number(static_cast<int64_t>(seed_))},
          {"epoch", optim::state_number(within ? epoch_ - 1 : epoch_)},
          {"batches_given", optim::state_number(within ? progress_->given.load() : first_batch_)},
          {"batch_size", optim::state_number(options_.batch_size)},
          {"examples", optim::state_number(examples)}};
}

void DataLoader::load_state_dict(const StateDict& state) {
  const Op op("load_state_dict");
  optim::StateReader reader(state, "the loader");
  const StateDict own = state_dict();
  for (const char* name : {"batch_size", "examples"}) {
    if (const int64_t given = reader.count(name); given != own.at(name).item<int64_t>()) {
      fail(ErrorKind::Value, R"("{}" is {} in {}, but {} in the loader)", name, given, state.source,
           own.at(name).item<int64_t>());
    }
  }
  const auto seed = reader.tensor("seed", {}, DType::Int64).item<int64_t>();
  const int64_t epoch = reader.count("epoch");
  const int64_t given = reader.count("batches_given");
  if (given > size())
    fail(ErrorKind::Value, "{} is at batch {} of an epoch of {}", state.source, given, size());
  reader.finish();
  seed_ = static_cast<std::uint64_t>(seed);
  epoch_ = epoch;
  first_batch_ = given;
  progress_ = nullptr;
}

DataLoader::Iterator DataLoader::begin() {
  const BatchRequest whole{{}, seed_, epoch_};
  const auto order = std::make_shared<const std::vector<int64_t>>(
      order_of(*dataset_, options_, whole.generator_for(kOrderIndex)));
  const auto load = [order, whole, dataset = dataset_, collate = options_.collate_fn,
                     size = options_.batch_size, rank = options_.rank,
                     ranks = options_.world_size](int64_t number) {
    const std::span rest = std::span(*order).subspan(number * size);
    const int64_t examples = std::min<int64_t>(size, std::ssize(rest));
    const int64_t share = examples / ranks + (rank < examples % ranks ? 1 : 0);
    const int64_t first = examples / ranks * rank + std::min(rank, examples % ranks);
    BatchRequest request = whole;
    // A rank with an empty share loads one example to learn the shapes, and then drops its rows.
    request.indices = share > 0 ? rest.subspan(first, share) : rest.first(1);
    Batch batch = collate ? collate(dataset->get_examples(request)) : dataset->get_batch(request);
    return share > 0 ? batch : without_rows(std::move(batch));
  };
  Iterator pass;
  pass.batches_ = batches_in(std::ssize(*order), options_);
  pass.position_ = std::min(first_batch_, pass.batches_);
  pass.epoch_ = std::make_shared<detail::Epoch>(load, pass.position_, pass.batches_, options_);
  progress_ = pass.progress_ = std::make_shared<detail::EpochProgress>();
  progress_->given = std::exchange(first_batch_, 0);
  ++epoch_;
  return pass;
}

Batch DataLoader::Iterator::operator*() const {
  if (position_ >= batches_) fail(ErrorKind::Index, "DataLoader: the epoch has ended");
  Batch batch = epoch_->get(position_);
  progress_->given = std::max(progress_->given.load(), position_ + 1);
  return batch;
}

bool DataLoader::Iterator::operator==(std::default_sentinel_t /*end*/) const {
  if (position_ < batches_) return false;
  if (progress_) progress_->ended = true;
  return true;
}

DataLoader::Iterator& DataLoader::Iterator::operator++() {
  position_ = std::min(position_ + 1, batches_);
  return *this;
}

}  // namespace wick::data
