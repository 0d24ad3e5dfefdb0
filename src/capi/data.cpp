#include <wick/data.hpp>

#include "capi/arguments.hpp"
#include "capi/callback.hpp"

namespace wick::capi {

WICK_HANDLE_KIND(data::Dataset, "data set");
WICK_HANDLE_KIND(data::DataLoader, "loader");
WICK_HANDLE_KIND(data::DataLoader::Iterator, "epoch");

namespace {

class CallbackDataset : public data::Dataset {
 public:
  CallbackDataset(int64_t size, Callback get) : size_(size), get_(std::move(get)) {}

  [[nodiscard]] int64_t size() const override { return size_; }

  [[nodiscard]] data::Batch get(int64_t index, const Generator& generator) const override {
    check_cancellation();
    data::Batch fields = get_({.index = index, .generator = &generator}).results;
    if (fields.empty()) fail(ErrorKind::Value, "DataLoader: example {} has no fields", index);
    return fields;
  }

 private:
  int64_t size_;
  Callback get_;
};

}  // namespace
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
  return guard("Dataset", [&] {
    Callback function(get);
    function.check("the callback");
    if (size < 0) fail(ErrorKind::Value, "the size cannot be negative, as {} is", size);
    wick_dataset& place = required(dataset, "the output");
    place = new_handle<data::Dataset>(std::make_shared<CallbackDataset>(size, std::move(function)));
  });
}

wick_error* wick_loader_new(wick_dataset dataset, wick_values arguments, wick_loader* loader) {
  return guard("DataLoader", loader, [&] {
    data::LoaderOptions options;
    bind_arguments(arguments, WICK_OPTION(batch_size), WICK_OPTION(shuffle), WICK_OPTION(drop_last),
                   WICK_OPTION(generator));
    return new_handle(
        std::make_shared<data::DataLoader>(object_at<data::Dataset>(dataset), options));
  });
}

wick_error* wick_loader_size(wick_loader loader, int64_t* batches) {
  return guard(nullptr, batches, [&] { return object_at<data::DataLoader>(loader)->size(); });
}

wick_error* wick_loader_set_epoch(wick_loader loader, int64_t number) {
  return guard([&] { object_at<data::DataLoader>(loader)->set_epoch(number); });
}

wick_error* wick_loader_begin(wick_loader loader, wick_epoch* epoch) {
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
