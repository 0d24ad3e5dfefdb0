#include <wick/data.hpp>
#include <wick/from_values.hpp>

#include "ops/op.hpp"

namespace wick::data {

Batch default_collate(const std::vector<Batch>& examples) {
  const Op op("default_collate");
  if (examples.empty()) fail(ErrorKind::Value, "there are no examples");
  std::vector<std::vector<Tensor>> fields(examples[0].size());
  for (const Batch& example : examples) {
    if (example.size() != fields.size()) {
      fail(ErrorKind::Value, "one example has {} fields, but another has {}", fields.size(),
           example.size());
    }
    for (std::size_t field = 0; field < fields.size(); ++field)
      fields[field].push_back(example[field]);
  }
  Batch batch;
  for (const std::vector<Tensor>& field : fields) batch.push_back(stack(field));
  return batch;
}

std::vector<Batch> Dataset::get_examples(const BatchRequest& request) const {
  std::vector<Batch> examples;
  for (const int64_t index : request.indices) {
    check_cancellation();
    const Batch& example = examples.emplace_back(get(index, request.generator_for(index)));
    if (example.size() != examples[0].size()) {
      fail(ErrorKind::Value, "DataLoader: example {} has {} fields, but example {} has {}", index,
           example.size(), request.indices[0], examples[0].size());
    }
  }
  return examples;
}

Batch Dataset::get_batch(const BatchRequest& request) const {
  const std::vector<Batch> examples = get_examples(request);
  const Op op("DataLoader");
  return default_collate(examples);
}

const Dataset& SharedDataset::operator*() const {
  if (!dataset_) fail(ErrorKind::Value, "the data set is null");
  return *dataset_;
}

TensorDataset::TensorDataset(std::vector<Tensor> tensors) : tensors_(std::move(tensors)) {
  const Op op("TensorDataset");
  if (tensors_.empty()) fail(ErrorKind::Value, "there must be at least one tensor");
  for (const Tensor& tensor : tensors_) {
    if (tensor.size(0) != tensors_[0].size(0)) {
      fail(ErrorKind::Shape, "{} and {} do not have the same number of rows", tensors_[0].shape(),
           tensor.shape());
    }
  }
}

int64_t TensorDataset::size() const { return tensors_[0].size(0); }

Batch TensorDataset::get(int64_t index, const Generator& /*generator*/) const {
  Batch example;
  for (const Tensor& field : tensors_) example.push_back(field[index]);
  return example;
}

Batch TensorDataset::get_batch(const BatchRequest& request) const {
  Batch batch;
  for (const Tensor& field : tensors_)
    batch.push_back(index_select(field, 0, tensor(request.indices, {.device = field.device()})));
  return batch;
}

}  // namespace wick::data
