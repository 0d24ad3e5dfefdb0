#include <wick/data.hpp>
#include <wick/from_values.hpp>

#include "capi/callback.hpp"
#include "capi/compound_arguments.hpp"
#include "capi/datasets.hpp"
#include "capi/generated/options.hpp"
#include "capi/scopes.hpp"
#include "capi/states.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(data::Sampler, "sampler");
WICK_HANDLE_KIND(data::DataLoader::Iterator, "epoch");

namespace {

class CallbackDataset : public data::Dataset {
 public:
  CallbackDataset(int64_t size, Callback get) : size_(size), get_(std::move(get)) {}

  [[nodiscard]] int64_t size() const override { return size_; }

  [[nodiscard]] data::Batch get(int64_t index, const Generator& generator) const override {
    data::Batch fields = get_({.index = index, .generator = &generator}).results;
    if (fields.empty()) fail(ErrorKind::Value, "DataLoader: example {} has no fields", index);
    return fields;
  }

 private:
  int64_t size_;
  Callback get_;
};

data::Batch collate(const Callback& callback, const std::vector<data::Batch>& examples) {
  Callback::Request request{.examples = std::ssize(examples)};
  for (const data::Batch& example : examples)
    request.inputs.insert(request.inputs.end(), example.begin(), example.end());
  data::Batch batch = callback(request).results;
  // An empty batch is rejected because the C API uses one to signal the end of the epoch.
  if (batch.empty()) fail(ErrorKind::Value, "DataLoader: collate_fn gave no fields");
  return batch;
}

std::vector<int64_t> draw_indices(const Callback& callback, const Generator& generator) {
  const Tensor indices = callback.one_result({.generator = &generator}, "a sampler");
  if (!indices.defined() || indices.dtype() != DType::Int64)
    fail(ErrorKind::DType, "a sampler must return a tensor of int64");
  return indices.to_vector<int64_t>();
}

wick_dataset new_subset(data::Subset subset) {
  return new_handle<data::Dataset>(std::make_shared<data::Subset>(std::move(subset)));
}

}  // namespace

bool Converter<std::optional<data::Sampler>>::read(const wick_value& value,
                                                   std::optional<data::Sampler>& to) {
  Held<data::Sampler> held;
  if (convert(value, held)) to = *held.object;
  return held.object != nullptr;
}

bool Converter<data::CollateFunction>::read(const wick_value& value, data::CollateFunction& to) {
  Held<Callback> held;
  if (convert(value, held)) to = std::bind_front(collate, *held.object);
  return held.object != nullptr;
}

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_dataset_from_tensors(wick_tensors tensors, wick_dataset* dataset) {
  return guard("TensorDataset", dataset, [&] {
    return new_handle<data::Dataset>(std::make_shared<data::TensorDataset>(tensors_at(tensors)));
  });
}

wick_error* wick_dataset_from_callback(int64_t size, const wick_callback* get,
                                       wick_dataset* dataset) {
  return guard("Dataset", get, dataset, [&](const Callback& function) {
    if (size < 0) fail(ErrorKind::Value, "the size cannot be negative, as {} is", size);
    return new_handle<data::Dataset>(std::make_shared<CallbackDataset>(size, function));
  });
}

wick_error* wick_dataset_size(wick_dataset dataset, int64_t* size) {
  return guard("size", size, [&] { return object_at<data::Dataset>(dataset)->size(); });
}

wick_error* wick_dataset_get(wick_dataset dataset, int64_t index, wick_generator generator,
                             wick_tensors* fields) {
  return guard("get", fields, [&] {
    const auto examples = object_at<data::Dataset>(dataset);
    if (index < 0 || index >= examples->size())
      fail(ErrorKind::Index, "there is no example {} among {}", index, examples->size());
    return new_tensors(examples->get(index, generator_at(generator)));
  });
}

wick_error* wick_subset_new(wick_dataset dataset, wick_ints indices, wick_dataset* subset) {
  return guard("Subset", subset, [&] {
    const std::span given = items_of(indices);
    return new_subset({object_at<data::Dataset>(dataset), {given.begin(), given.end()}});
  });
}

wick_error* wick_subset_indices(wick_dataset subset, wick_tensor* indices) {
  return guard("indices", indices, [&] {
    const auto held = std::dynamic_pointer_cast<data::Subset>(object_at<data::Dataset>(subset));
    if (!held) fail(ErrorKind::Value, "this data set is not a subset");
    return new_tensor(tensor(held->indices(), {.device = Device::cpu()}));
  });
}

wick_error* wick_random_split(wick_dataset dataset, wick_values lengths, wick_values arguments,
                              wick_dataset* subsets) {
  return guard("random_split", [&] {
    required(subsets, "the output");
    data::RandomSplitOptions options;
    bind_options(arguments, options);
    std::vector<Scalar> numbers;
    for (const wick_value& length : items_of(lengths)) {
      if (!convert(length, numbers.emplace_back(0)))
        fail(ErrorKind::Value, "length {} is not a number", numbers.size() - 1);
    }
    std::ranges::transform(data::random_split(object_at<data::Dataset>(dataset), numbers, options),
                           subsets, new_subset);
  });
}

wick_error* wick_k_fold(wick_dataset dataset, int64_t n_splits, wick_values arguments,
                        wick_dataset* train, wick_dataset* validation) {
  return guard("k_fold", [&] {
    required(train, "train");
    required(validation, "validation");
    data::KFoldOptions options;
    bind_options(arguments, options);
    const std::vector folds = data::k_fold(object_at<data::Dataset>(dataset), n_splits, options);
    std::ranges::transform(folds, train, new_subset, &data::Fold::train);
    std::ranges::transform(folds, validation, new_subset, &data::Fold::validation);
  });
}

wick_error* wick_sampler_new(const char* kind, wick_values arguments, wick_sampler* sampler) {
  return guard(nullptr, sampler, [&] {
    return new_handle(std::make_shared<data::Sampler>(
        make_by_name(sampler_makers(), "sampler", kind, arguments)));
  });
}

wick_error* wick_sampler_from_callback(int64_t size, const wick_callback* draw,
                                       wick_sampler* sampler) {
  return guard("Sampler", draw, sampler, [&](const Callback& function) {
    return new_handle(
        std::make_shared<data::Sampler>(size, std::bind_front(draw_indices, function)));
  });
}

wick_error* wick_data_loader_new(wick_dataset dataset, wick_values arguments,
                                 wick_data_loader* loader) {
  return guard("DataLoader", loader, [&] {
    data::DataLoaderOptions options;
    bind_options(arguments, options);
    return new_handle(
        std::make_shared<data::DataLoader>(object_at<data::Dataset>(dataset), std::move(options)));
  });
}

wick_error* wick_data_loader_size(wick_data_loader loader, int64_t* batches) {
  return guard(nullptr, batches, [&] { return object_at<data::DataLoader>(loader)->size(); });
}

wick_error* wick_data_loader_epoch(wick_data_loader loader, int64_t* number) {
  return guard("epoch", number, [&] { return object_at<data::DataLoader>(loader)->epoch(); });
}

wick_error* wick_data_loader_set_epoch(wick_data_loader loader, int64_t number) {
  return guard([&] { object_at<data::DataLoader>(loader)->set_epoch(number); });
}

wick_error* wick_data_loader_state_dict(wick_data_loader loader, wick_state_dict* state) {
  return guard("state_dict", state,
               [&] { return new_state(object_at<data::DataLoader>(loader)->state_dict()); });
}

wick_error* wick_data_loader_load_state_dict(wick_data_loader loader, wick_state_dict state) {
  return guard("load_state_dict", [&] {
    object_at<data::DataLoader>(loader)->load_state_dict(*object_at<StateDict>(state));
  });
}

wick_error* wick_data_loader_begin(wick_data_loader loader, wick_epoch* epoch) {
  return guard(nullptr, epoch, [&] {
    return new_handle(
        std::make_shared<data::DataLoader::Iterator>(object_at<data::DataLoader>(loader)->begin()));
  });
}

wick_error* wick_epoch_next(wick_epoch epoch, wick_tensors* batch) {
  return guard(nullptr, batch, [&]() -> wick_tensors {
    const auto position = object_at<data::DataLoader::Iterator>(epoch);
    if (*position == data::DataLoader::end()) return {nullptr, 0};
    const wick_tensors fields = new_tensors(**position);
    ++*position;
    return fields;
  });
}
