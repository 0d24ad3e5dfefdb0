#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include "capi/handles.hpp"
#include "tensor/impl.hpp"

using namespace wick;
using namespace wick::capi;

static Tensor borrowed(const void* data, const Shape& shape, wick_dtype dtype) {
  return from_blob(const_cast<void*>(data), shape, dtype_from(dtype), {.read_only = true});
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

wick_error* wick_tensor_to_string(wick_tensor tensor, const char** text) {
  return guard("to_string", text, [&] { return new_text(to_string(tensor_at(tensor))); });
}

wick_error* wick_tensor_from_data(const void* data, wick_ints shape, wick_dtype dtype,
                                  wick_tensor* result) {
  return guard("from_data", result,
               [&] { return new_tensor(clone(borrowed(data, items_of(shape), dtype))); });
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
    copy_(detach(x), borrowed(data, x.shape(), dtype));
  });
}

wick_error* wick_tensor_data(wick_tensor tensor, wick_bool for_writing, void** data) {
  return guard("data", data,
               [&] { return detail::TensorAccess::data(tensor_at(tensor), for_writing != 0); });
}
