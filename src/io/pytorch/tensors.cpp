#include "io/pytorch/tensors.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/fail.hpp"
#include "io/npy_header.hpp"
#include "io/pytorch/values.hpp"

namespace wick::files {
namespace {

using Kind = Pickled::Kind;

constexpr std::size_t kMaxKeyBytes = 256;
/// Each view of a quantized storage takes memory of its own, so a file must not have too many.
constexpr int64_t kMaxDequantizedCopies = 16;
constexpr std::string_view kNumpyFromBuffer = "numpy._core.numeric._frombuffer";

struct TorchType {
  std::string_view storage;
  std::string_view name;
  int64_t bytes;
  std::optional<DType> dtype = {};
  std::optional<Float8> float8 = {};
};

constexpr auto kTypes = std::to_array<TorchType>({
    {"ByteStorage", "uint8", 1, DType::UInt8},
    {"UntypedStorage", "uint8", 1, DType::UInt8},
    {"UInt16Storage", "uint16", 2, DType::UInt16},
    {"UInt32Storage", "uint32", 4, DType::UInt32},
    {"UInt64Storage", "uint64", 8, DType::UInt64},
    {"CharStorage", "int8", 1, DType::Int8},
    {"ShortStorage", "int16", 2, DType::Int16},
    {"IntStorage", "int32", 4, DType::Int32},
    {"LongStorage", "int64", 8, DType::Int64},
    {"Float8_e4m3fnStorage", "float8_e4m3fn", 1, {}, Float8::E4M3FN},
    {"Float8_e4m3fnuzStorage", "float8_e4m3fnuz", 1, {}, Float8::E4M3FNUZ},
    {"Float8_e5m2Storage", "float8_e5m2", 1, {}, Float8::E5M2},
    {"Float8_e5m2fnuzStorage", "float8_e5m2fnuz", 1, {}, Float8::E5M2FNUZ},
    {"Float8_e8m0fnuStorage", "float8_e8m0fnu", 1, {}, Float8::E8M0},
    {"HalfStorage", "float16", 2, DType::Float16},
    {"BFloat16Storage", "bfloat16", 2, DType::BFloat16},
    {"FloatStorage", "float32", 4, DType::Float32},
    {"DoubleStorage", "float64", 8, DType::Float64},
    {"ComplexHalfStorage", "complex32", 4, DType::Complex32},
    {"ComplexFloatStorage", "complex64", 8, DType::Complex64},
    {"ComplexDoubleStorage", "complex128", 16, DType::Complex128},
    {"BoolStorage", "bool", 1, DType::Bool},
    {"QInt8Storage", "qint8", 1},
    {"QUInt8Storage", "quint8", 1},
    {"QInt32Storage", "qint32", 4},
    {"QUInt4x2Storage", "quint4x2", 1},
    {"QUInt2x4Storage", "quint2x4", 1},
});

/// "FloatStorage" from torch.FloatStorage, or from torch.cuda.FloatStorage.
std::string_view last_part(const Pickled& global) {
  if (global.kind != Kind::Global) return {};
  return std::string_view(global.text).substr(global.text.rfind('.') + 1);
}

StoredType stored_type(std::string_view name) {
  const auto* type = std::ranges::find(kTypes, name, &TorchType::name);
  if (type != kTypes.end() && type->float8) return *type->float8;
  return type != kTypes.end() && type->dtype ? *type->dtype : StoredType(std::string(name));
}

std::optional<DType> dtype_of_codes(std::string_view name) {
  if (name == "qint8") return DType::Int8;
  if (name == "quint8") return DType::UInt8;
  if (name == "qint32") return DType::Int32;
  return std::nullopt;
}

bool is_size(const Pickled& object) { return object.kind == Kind::Int && object.integer >= 0; }

struct Rebuild {
  std::string_view function;
  const Pickled* arguments;
};

/// Finds the call that builds the tensor, inside any that wrap it as a parameter or add attributes.
Rebuild unwrapped(const Pickled& object) {
  Rebuild call{object.callee(), &object[Pickled::kArguments]};
  for (int depth = 0; depth < 4; ++depth) {
    const Pickled& arguments = *call.arguments;
    if (call.function == "torch._tensor._rebuild_from_type_v2" ||
        call.function == "torch._tensor._rebuild_from_type") {
      // A subclass may interpret its values in any way, so it is not loaded as a tensor.
      if (arguments[1].text != "torch.Tensor") break;
      call = {arguments[0].text, &arguments[2]};
    } else if (call.function == "torch._utils._rebuild_parameter" ||
               call.function == "torch._utils._rebuild_parameter_with_state" ||
               call.function == "torch.nn.parameter.Parameter" ||
               call.function == "torch._utils._rebuild_device_tensor_from_cpu_tensor") {
      call = {arguments[0].callee(), &arguments[0][Pickled::kArguments]};
    }
  }
  return call;
}

/// Whether the tensor's last element comes before `count`.
bool fits(const StoredTensor& tensor, int64_t count) {
  if (tensor.shape.numel() == 0) return true;
  int64_t last = tensor.offset;
  for (std::size_t dim = 0; dim < tensor.shape.size(); ++dim) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(tensor.shape[dim] - 1, tensor.strides[dim], &reach) ||
        __builtin_add_overflow(last, reach, &last)) {
      return false;
    }
  }
  return last < count;
}

}  // namespace

std::optional<StorageId> as_storage_id(const Pickled& object, const std::string& source) {
  // ("storage", type, key, location, count), and in the older format a view or None.
  const Pickled& id = object[0];
  if (object.kind != Kind::Persistent || id[0].text != "storage") return std::nullopt;
  const auto* type = std::ranges::find(kTypes, last_part(id[1]), &TorchType::storage);
  const Pickled& view = id[5];
  if (type == kTypes.end() || id[2].kind != Kind::Text || id[2].text.size() > kMaxKeyBytes ||
      !is_size(id[4]) || id[4].integer > INT64_MAX / type->bytes ||
      (view.kind != Kind::None && (!is_size(view[1]) || view[1].integer > id[4].integer))) {
    reject_checkpoint(source, "the id of a storage is malformed, or has an unknown type");
  }
  return StorageId{id[2].text, stored_type(type->name), type->bytes, id[4].integer * type->bytes,
                   view[1].integer};
}

std::optional<StoredTensor> PickledTensors::find(const Pickled& object, const std::string& name) {
  if (const std::optional<StorageId> id = as_storage_id(object, source_))
    return over_storage(*id, name);
  const auto [function, given] = unwrapped(object);
  const Pickled& arguments = *given;
  if (function == "torch._utils._rebuild_tensor" || function == "torch._utils._rebuild_tensor_v2")
    return torch_tensor(arguments, false, name);
  if (function == "torch._utils._rebuild_tensor_v3") return torch_tensor(arguments, true, name);
  if (function == "torch._utils._rebuild_qtensor") return quantized_tensor(arguments, name);
  if (!is_numpy_array(object)) return std::nullopt;
  if (function != kNumpyFromBuffer) {
    // (version, shape, dtype, fortran_order, data)
    const Pickled& state = object[Pickled::kState];
    return numpy_array(state[4], state[2], state[1], state[3].integer != 0, name);
  }
  // (data, dtype, shape, order), and for the order "K" the axes to transpose it by.
  StoredTensor array =
      numpy_array(arguments[0], arguments[1], arguments[2], arguments[3].text == "F", name);
  if (arguments[4].kind != Kind::None) transpose(array, arguments[4]);
  return array;
}

StoredTensor PickledTensors::over_storage(const StorageId& id, const std::string& name) const {
  const auto found = storages_.by_key.find(id.key);
  if (found == storages_.by_key.end()) reject(name, text("lacks its storage, {}", id.key));
  if (found->second->bytes != id.bytes)
    reject(name, text("has a storage of {} bytes, and expects {}", found->second->bytes, id.bytes));
  const int64_t count = id.bytes / id.element_bytes - id.offset;
  StoredTensor tensor{name, id.type, {count}, {1}, id.offset, found->second};
  tensor.type.big_endian = storages_.big_endian;
  return tensor;
}

StoredTensor PickledTensors::strided(const Pickled& arguments,
                                     const std::optional<StoredType>& type,
                                     const std::string& name) const {
  // The arguments start with (storage, offset, shape, strides).
  const std::optional<StorageId> id = as_storage_id(arguments[0], source_);
  if (!id) reject(name, "has no storage");
  StoredTensor tensor = over_storage(*id, name);
  if (type) tensor.type = *type;
  tensor.type.big_endian = storages_.big_endian;
  tensor.shape = sizes(arguments[2], name);
  tensor.strides = sizes(arguments[3], name);

  const int64_t width = tensor.type.element_bytes();
  if (!is_size(arguments[1]) ||
      __builtin_add_overflow(tensor.offset, arguments[1].integer, &tensor.offset) ||
      tensor.strides.size() != tensor.shape.size() || !dense_bytes(tensor.shape, tensor.type) ||
      id->bytes % width != 0 || !fits(tensor, id->bytes / width)) {
    reject(name,
           text("is {} {} with strides {} from element {} on, which does not fit its "
                "storage of {} bytes",
                tensor.type.name, tensor.shape, tensor.strides, arguments[1].integer, id->bytes));
  }
  // The stride of a dimension of size 1 may be any number. Clamping it prevents overflow later.
  for (int64_t& stride : tensor.strides) stride = std::min(stride, id->bytes / width);
  return tensor;
}

std::optional<StoredTensor> PickledTensors::quantized_tensor(const Pickled& arguments,
                                                             const std::string& name) {
  const std::optional<StorageId> id = as_storage_id(arguments[0], source_);
  const std::optional<DType> dtype = id ? dtype_of_codes(id->type.name) : std::nullopt;
  if (!dtype) return std::nullopt;
  AffineTensor affine{strided(arguments, *dtype, name)};
  const Shape shape = affine.codes.shape;
  // (scheme, scale, zero point), and for a scale per channel the axis.
  const Pickled& scheme = arguments[4];
  const auto is_plain = [](const Pickled& x) {
    return x.callee() == "torch._utils._rebuild_tensor_v2";
  };
  if (scheme[1].kind == Kind::Float && scheme[2].kind == Kind::Int) {
    affine.scale = std::bit_cast<double>(scheme[1].integer);
    affine.zero_point = scheme[2].integer;
  } else if (is_plain(scheme[1]) && is_plain(scheme[2]) && is_size(scheme[3])) {
    affine.axis = scheme[3].integer;
    affine.scales = torch_tensor(scheme[1][Pickled::kArguments], false, name);
    affine.zero_points = torch_tensor(scheme[2][Pickled::kArguments], false, name);
    for (const StoredTensor* x : {&affine.scales, &affine.zero_points}) {
      if (scheme[3].integer >= std::ssize(shape) || x->shape != Shape{shape[scheme[3].integer]} ||
          !x->type.dtype || is_complex(*x->type.dtype)) {
        reject(name, "needs a scale and a zero point for each channel");
      }
    }
  } else {
    return std::nullopt;
  }
  int64_t& done = dequantized_[affine.codes.extent.get()];
  if (!dense_bytes(shape, DType::Float32) ||
      (done + shape.numel()) / kMaxDequantizedCopies > id->bytes) {
    return std::nullopt;
  }
  done += shape.numel();
  StoredTensor tensor{name, DType::Float32, shape, contiguous_strides(shape)};
  tensor.type.name = id->type.name;
  tensor.affine = std::make_shared<AffineTensor>(std::move(affine));
  return tensor;
}

StoredTensor PickledTensors::torch_tensor(const Pickled& arguments, bool has_dtype,
                                          const std::string& name) const {
  // After the strides come requires_grad and the hooks, then perhaps a dtype, then flags.
  StoredTensor tensor =
      strided(arguments,
              has_dtype ? std::optional(stored_type(last_part(arguments[6]))) : std::nullopt, name);
  const Pickled& flags = arguments[has_dtype ? 7 : 6];
  if (flags.items.size() > 4) reject(name, "has flags that Wick does not know");
  for (std::size_t i = 0; i < flags.items.size(); i += 2) {
    const bool conj = flags[i].text == "conj";
    if (!conj && flags[i].text != "neg") reject(name, "has flags that Wick does not know");
    (conj ? tensor.conjugated : tensor.negated) = flags[i + 1].integer != 0;
  }
  return tensor;
}

StoredTensor PickledTensors::numpy_array(const Pickled& data, const Pickled& dtype,
                                         const Pickled& shape, bool fortran_order,
                                         const std::string& name) {
  const std::optional<std::string> descr = as_numpy_descr(dtype);
  StoredTensor array{name, numpy_type(descr.value_or("unknown")), sizes(shape, name)};
  const auto bytes = dense_bytes(array.shape, array.type);
  if (!bytes) reject(name, text("has the impossible shape {}", array.shape));
  array.strides = fortran_order ? fortran_strides(array.shape) : contiguous_strides(array.shape);
  if (!array.type.dtype) return array;

  const std::optional<PickledBytes> buffer = as_bytes(data);
  if (!buffer) reject(name, "has no data");
  SharedExtent& extent = buffers_[buffer->holder];
  if (!extent) {
    const auto memory = std::make_shared<Source>(source_, buffer->decoded());
    extent = std::make_shared<Extent>(Extent{memory, 0, memory->size(), name});
  }
  if (extent->bytes != *bytes)
    reject(name, text("is {} {}, but has {} bytes", array.type.name, array.shape, extent->bytes));
  array.extent = extent;
  return array;
}

void PickledTensors::transpose(StoredTensor& array, const Pickled& axes) const {
  const Shape order = sizes(axes, array.name);
  const StoredTensor stored = array;
  if (order.size() != stored.shape.size()) reject(array.name, "has malformed axes");
  for (std::size_t dim = 0; dim < order.size(); ++dim) {
    if (order[dim] >= std::ssize(order) || std::ranges::count(order, order[dim]) > 1)
      reject(array.name, "has malformed axes");
    array.shape[dim] = stored.shape[order[dim]];
    array.strides[dim] = stored.strides[order[dim]];
  }
}

Shape PickledTensors::sizes(const Pickled& list, const std::string& name) const {
  const Pickled& items = list.callee() == "torch.Size" ? list[Pickled::kArguments][0] : list;
  if (items.kind != Kind::List || items.items.size() > kMaxRank ||
      !std::ranges::all_of(items.items, [](const Pickled* item) { return is_size(*item); })) {
    reject(name, text("needs lists of up to {} sizes for its shape and strides", kMaxRank));
  }
  Shape numbers;
  for (const Pickled* item : items.items) numbers.push_back(item->integer);
  return numbers;
}

void PickledTensors::reject(const std::string& name, const std::string& reason) const {
  reject_checkpoint(source_, text(R"("{}" {})", name, reason));
}

bool is_torch_tensor(const Pickled& object) {
  const std::string_view function = unwrapped(object).function;
  return function.starts_with("torch._utils._rebuild_") ||
         function.starts_with("torch._tensor._rebuild_");
}

bool is_numpy_array(const Pickled& object) {
  return object.callee() == kNumpyFromBuffer ||
         (object.callee() == "numpy._core.multiarray._reconstruct" &&
          object[Pickled::kArguments][0].text == "numpy.ndarray");
}

bool is_packed_weights(const Pickled& object) {
  const std::string_view type = object.callee();
  return type == "torch.ScriptObject" || type == "torch._C.ScriptObject" ||
         type.starts_with("__torch__.torch.classes.");
}

std::optional<std::string_view> unsupported_tensor_kind(const Pickled& object) {
  const std::string_view function = unwrapped(object).function;
  if (function.starts_with("torch._utils._rebuild_sparse"))
    return "sparse tensor. In Python, save its .to_dense()";
  if (function == "torch._utils._rebuild_qtensor")
    return "kind of quantized tensor. In Python, save its .dequantize()";
  if (function == "torch._utils._rebuild_nested_tensor")
    return "nested tensor. In Python, save its .unbind()";
  if (function == "torch._utils._rebuild_meta_tensor_no_storage")
    return "tensor on PyTorch's meta device, so the file has none of its values";
  if (function.starts_with("torch.nn.parameter.Uninitialized"))
    return "tensor of a lazy layer, which has no values yet. In Python, run the model once";
  if (function.starts_with("torch._tensor._rebuild_from_type"))
    return "subclass of Tensor. In Python, save its .as_subclass(torch.Tensor)";
  if (is_torch_tensor(object)) return "kind of tensor. In Python, save its .cpu()";
  if (is_packed_weights(object))
    return "object with a quantized layer's packed weights. In Python, save the state_dict()";
  return std::nullopt;
}

}  // namespace wick::files
