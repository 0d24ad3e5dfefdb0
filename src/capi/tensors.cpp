#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include "capi/handles.hpp"
#include "capi/scopes.hpp"
#include "io/bytes.hpp"
#include "tensor/impl.hpp"
#include "tensor/make.hpp"

using namespace wick;
using namespace wick::capi;

static Tensor borrowed(const void* data, const Shape& shape, wick_dtype dtype) {
  return from_blob(const_cast<void*>(data), shape, dtype_from(dtype), {.read_only = true});
}

/// Converts to `dtype`. Unlike an ordinary cast, it rejects values that `dtype` cannot hold.
static Tensor checked_cast(const Tensor& values, DType dtype) {
  if (values.dtype() == dtype) return values;
  Tensor converted = allocate(values.shape(), dtype, Device::cpu());
  detail::TensorAccess::read(values, bytes_of(converted).data(), dtype, values.numel());
  return converted;
}

wick_error* wick_tensor_get_info(wick_tensor tensor, wick_tensor_info* info) {
  return guard("get_info", [&] {
    const Tensor x = tensor_at(tensor);
    const auto flag = [](bool holds) -> wick_bool { return holds ? 1 : 0; };
    wick_tensor_info values{0,
                            static_cast<wick_dtype>(x.dtype()),
                            code_of(x.device()),
                            x.dim(),
                            x.numel(),
                            x.storage_offset(),
                            flag(x.requires_grad()),
                            flag(x.is_leaf()),
                            flag(x.is_contiguous()),
                            flag(x.is_read_only()),
                            flag(x.is_pinned()),
                            {},
                            {}};
    std::ranges::copy(x.shape(), values.shape);
    std::ranges::copy(x.strides(), values.strides);
    fill_known(required(info, "info"), values);
  });
}

wick_error* wick_tensor_share(wick_tensor tensor, wick_tensor* result) {
  return guard("share", result, [&] { return new_tensor(tensor_at(tensor)); });
}

wick_error* wick_tensor_is_same(wick_tensor a, wick_tensor b, wick_bool* same) {
  return guard("is_same", same, [&] { return tensor_at(a).is_same(tensor_at(b)) ? 1 : 0; });
}

wick_error* wick_tensor_is_alias_of(wick_tensor a, wick_tensor b, wick_bool* alias) {
  return guard("is_alias_of", alias,
               [&] { return tensor_at(a).is_alias_of(tensor_at(b)) ? 1 : 0; });
}

wick_error* wick_tensor_to_string(wick_tensor tensor, const char** text) {
  return guard("to_string", text, [&] { return new_text(to_string(tensor_at(tensor))); });
}

wick_error* wick_tensor_from_data(const void* data, wick_ints shape, wick_dtype dtype,
                                  wick_tensor* result) {
  return guard("from_data", result,
               [&] { return new_tensor(clone(borrowed(data, items_of(shape), dtype))); });
}

wick_error* wick_from_blob(void* data, wick_ints shape, wick_dtype dtype,
                           const wick_blob_options* options, wick_tensor* result) {
  return guard("from_blob", result, [&] {
    const wick_blob_options given = with_defaults(options);
    // The deleter is armed only once the tensor has a handle, so a failed call does not run it.
    const auto ending = std::make_shared<wick_blob_options>();
    BlobOptions blob{.read_only = given.read_only != 0};
    if (given.strides.items != nullptr) blob.strides = items_of(given.strides);
    blob.deleter = [ending] {
      if (ending->deleter != nullptr) ending->deleter(ending->user);
    };
    const wick_tensor made = new_tensor(from_blob(data, items_of(shape), dtype_from(dtype), blob));
    *ending = given;
    return made;
  });
}

wick_error* wick_tensor_read(wick_tensor tensor, void* data, int64_t count, wick_dtype dtype) {
  return guard("read", [&] {
    detail::TensorAccess::read(tensor_at(tensor), data, dtype_from(dtype), count);
  });
}

wick_error* wick_tensor_write(wick_tensor tensor, const void* data, int64_t count,
                              wick_dtype dtype) {
  return guard("write", [&] {
    const Tensor x = tensor_at(tensor);
    if (count != x.numel())
      fail(ErrorKind::Shape, "there are {} values, but {} takes {}", count, x.shape(), x.numel());
    copy_(detach(x), checked_cast(borrowed(data, x.shape(), dtype), x.dtype()));
  });
}

wick_error* wick_tensor_data(wick_tensor tensor, wick_bool for_writing, void** data) {
  return guard("data", data, [&] {
    const Tensor x = tensor_at(tensor);
    detail::TensorAccess::check_contiguous(x, "data", "wick_tensor_strided_data");
    return detail::TensorAccess::data(x, for_writing != 0);
  });
}

wick_error* wick_tensor_strided_data(wick_tensor tensor, wick_bool for_writing, void** data) {
  return guard("strided_data", data,
               [&] { return detail::TensorAccess::data(tensor_at(tensor), for_writing != 0); });
}
