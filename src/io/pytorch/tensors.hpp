// The pickled objects that are tensors: PyTorch's, and NumPy's arrays.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "io/catalog.hpp"
#include "io/pytorch/pickle.hpp"

namespace wick::files {

/// What a pickle says of a storage that lies outside it.
struct StorageId {
  std::string key;
  StoredType type;
  int64_t element_bytes;
  int64_t bytes;
  /// In elements. Before PyTorch 0.4, a storage could be a part of another.
  int64_t offset;
};

/// Absent for any other object. A malformed id is an error, which names `source`.
std::optional<StorageId> as_storage_id(const Pickled& object, const std::string& source);

/// Where a checkpoint keeps its storages.
struct Storages {
  std::map<std::string, SharedExtent> by_key;
  bool big_endian = false;
};

class PickledTensors {
 public:
  PickledTensors(std::string source, Storages storages)
      : source_(std::move(source)), storages_(std::move(storages)) {}

  /// Absent for any other object. A malformed tensor is an error.
  std::optional<StoredTensor> find(const Pickled& object, const std::string& name);

 private:
  [[nodiscard]] StoredTensor over_storage(const StorageId& id, const std::string& name) const;
  /// The elements have the storage's type, unless another is given.
  [[nodiscard]] StoredTensor strided(const Pickled& arguments,
                                     const std::optional<StoredType>& type,
                                     const std::string& name) const;
  /// Absent for a scheme or a type of codes that Wick lacks.
  std::optional<StoredTensor> quantized_tensor(const Pickled& arguments, const std::string& name);
  [[nodiscard]] StoredTensor torch_tensor(const Pickled& arguments, bool has_dtype,
                                          const std::string& name) const;
  StoredTensor numpy_array(const Pickled& data, const Pickled& dtype, const Pickled& shape,
                           bool fortran_order, const std::string& name);
  void transpose(StoredTensor& array, const Pickled& axes) const;
  [[nodiscard]] Shape sizes(const Pickled& list, const std::string& name) const;
  [[noreturn]] void reject(const std::string& name, const std::string& reason) const;

  std::string source_;
  Storages storages_;
  /// The data of NumPy's arrays, by the object that holds it.
  std::map<const Pickled*, SharedExtent> buffers_;
  /// How many elements of each storage are dequantized so far.
  std::map<const Extent*, int64_t> dequantized_;
};

/// Whether it is a tensor or a parameter of any kind, supported or not.
bool is_torch_tensor(const Pickled& object);
bool is_numpy_array(const Pickled& object);
/// Whether it is an object of libtorch's own, in which a quantized layer keeps its weights.
bool is_packed_weights(const Pickled& object);

/// For an unsupported kind of tensor, returns its description, without an article, and a way to
/// convert it.
std::optional<std::string_view> unsupported_tensor_kind(const Pickled& object);

}  // namespace wick::files
