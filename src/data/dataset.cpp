#include <wick/data.hpp>
#include <wick/from_values.hpp>

#include "ops/op.hpp"

namespace wick::data {

Batch Dataset::get_batch(const BatchRequest& request) const {
  std::vector<std::vector<Tensor>> fields;
  for (std::size_t i = 0; i < request.indices.size(); ++i) {
    const int64_t index = request.indices[i];
    Batch example = get(index, request.generator_for(index));
    if (i == 0) fields.resize(example.size());
    if (example.size() != fields.size()) {
      fail(ErrorKind::Value, "DataLoader: example {} has {} fields, but example {} has {}", index,
           example.size(), request.indices[0], fields.size());
    }
    for (std::size_t field = 0; field < fields.size(); ++field)
      fields[field].push_back(std::move(example[field]));
  }
  const Op op("DataLoader");
  Batch batch;
  for (const std::vector<Tensor>& field : fields) batch.push_back(stack(field));
  return batch;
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
