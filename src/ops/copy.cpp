#include <algorithm>

#include "ops/dimensions.hpp"
#include "ops/elementwise.hpp"
#include "tensor/transfer.hpp"

namespace wick {
namespace {

Tensor copy_to(const Tensor& out, const Tensor& old, const Operand& source, bool non_blocking) {
  const Tensor& src = tensor_in(source);
  if (!broadcasts_to(src.shape(), out.shape())) {
    fail(ErrorKind::Shape, "cannot write {} to a tensor of {}", src.shape(), out.shape());
  }
  transfer(out, may_interfere(out, src) ? clone(detach(src)) : src, non_blocking);
  if (out.is_same(old)) return out;
  record(out, {old, src}, [](const Tensor& grad, const Needs& needs) {
    return Gradients{needs[0] ? zeros_like(grad) : Tensor(), grad};
  });
  return out;
}

Shape strides_in(MemoryFormat format, const Tensor& x) {
  if (format == MemoryFormat::Preserve) return result_strides(x.shape(), {x});
  if (format == MemoryFormat::Contiguous) return contiguous_strides(x.shape());
  const int64_t rank = format == MemoryFormat::ChannelsLast ? 4 : 5;
  if (x.dim() != rank) {
    fail(ErrorKind::Shape, "this channels-last format is for {} dimensions, not {}", rank,
         x.shape());
  }
  return channels_last_strides(x.shape());
}

std::vector<Tensor> all_raised_to_rank(std::vector<Tensor> tensors, int64_t rank) {
  for (Tensor& x : tensors) x = raised_to_rank(x, rank);
  return tensors;
}

// PyTorch's `cat` accepts an empty 1-d tensor among tensors of any shape.
bool is_placeholder(const Tensor& x) { return x.dim() == 1 && x.numel() == 0; }

/// Pinned memory is allocated in the CUDA context of the GPU that the thread used last, so this
/// uses `gpu` first.
Tensor pinned_through(Device gpu, const Tensor& x, DType dtype) {
  accelerator_of(gpu).current_stream(gpu.index());
  return allocate_pinned_like(x, dtype, gpu);
}

}  // namespace

Tensor to(const Tensor& x, Device device, DType dtype, const ToOptions& options) {
  const Op op("to");
  const MemoryFormat format = options.memory_format;
  if (device == x.device() && dtype == x.dtype() && !options.copy &&
      (format == MemoryFormat::Preserve || has_strides(x, strides_in(format, x)))) {
    return x;
  }
  Tensor y = options.non_blocking && device.is_cpu() && !x.device().is_cpu()
                 ? alias(pinned_through(x.device(), x, dtype), {x.shape(), strides_in(format, x)})
                 : allocate(x.shape(), strides_in(format, x), dtype, device);
  transfer(y, x, options.non_blocking);
  record_identity(y, x);
  return y;
}

Tensor to(const Tensor& x, DType dtype, const ToOptions& options) {
  const Op op("to");
  return to(x, x.device(), dtype, options);
}

Tensor to(const Tensor& x, Device device, const ToOptions& options) {
  const Op op("to");
  return to(x, device, x.dtype(), options);
}

Tensor clone(const Tensor& x, const CloneOptions& options) {
  const Op op("clone");
  return to(x, x.dtype(), {.copy = true, .memory_format = options.memory_format});
}

Tensor contiguous(const Tensor& x, const ContiguousOptions& options) {
  const Op op("contiguous");
  const MemoryFormat format = options.memory_format;
  if (format == MemoryFormat::Preserve)
    fail(ErrorKind::Value, "the memory format must name an order, which Preserve does not");
  if (format == MemoryFormat::Contiguous && x.is_contiguous()) return x;
  return with_strides(x, strides_in(format, x));
}

Tensor pin_memory(const Tensor& x, const PinOptions& options) {
  const Op op("pin_memory");
  if (!x.device().is_cpu()) {
    fail(ErrorKind::Device, "only a CPU tensor can be pinned, but this is on {}", x.device());
  }
  const Device gpu = options.device.value_or(Device::cuda());
  if (x.is_pinned() && impl(x).storage->pinned_for == gpu.type()) return x;
  // If no GPU is named, one that is already in use serves.
  Tensor y =
      options.device ? pinned_through(gpu, x, x.dtype()) : allocate_pinned_like(x, x.dtype(), gpu);
  launch(kernel::Copy{}, {y}, {x});
  record_identity(y, x);
  return y;
}

Tensor copy_(const Tensor& x, const Tensor& src, const CopyOptions& options) {
  const Op op("copy_");
  const auto apply = [&](const Tensor& out, const Tensor& old, const Operand& source) {
    return copy_to(out, old, source, options.non_blocking);
  };
  return in_place(Keeps::Nothing, apply, x, Operand(src));
}

Tensor fill(const Tensor& x, const Operand& value) {
  const Op op("fill");
  return fill_(is_recorded({x}) ? clone(x) : empty_like(x), value);
}

Tensor fill_(const Tensor& x, const Operand& value) {
  const Op op("fill_");
  if (value.tensor() != nullptr) {
    check_shape(*value.tensor(), {}, "the value");
  } else {
    check_fits(value.scalar(), x.dtype());
  }
  return copy_(x, as_tensor(value, x.dtype()));
}

Tensor zero_(const Tensor& x) {
  const Op op("zero_");
  return fill_(x, 0);
}

Tensor cat(const std::vector<Tensor>& tensors, int64_t dim) {
  const Op op("cat");
  if (tensors.empty()) fail(ErrorKind::Value, "there must be at least one tensor");
  const auto shaped = std::ranges::find_if_not(tensors, is_placeholder);
  const Tensor& model = shaped != tensors.end() ? *shaped : tensors[0];
  if (model.dim() == 0) fail(ErrorKind::Shape, "0-d tensors cannot be joined: use stack");
  dim = wrap_dim(dim, model.dim());

  Shape shape = model.shape();
  DType dtype = model.dtype();
  Shape lengths;
  int64_t total = 0;
  for (const Tensor& x : tensors) {
    dtype = promote_types(dtype, x.dtype());
    if (x.dim() == model.dim()) shape[dim] = x.shape()[dim];
    if (!is_placeholder(x) && x.shape() != shape) {
      fail(ErrorKind::Shape,
           "cannot join {} and {} (tensor {}) along dimension {}: their other sizes differ",
           model.shape(), x.shape(), lengths.size(), dim);
    }
    lengths.push_back(is_placeholder(x) ? 0 : shape[dim]);
    total = checked_add(total, lengths.back());
  }
  shape[dim] = total;
  Tensor y = allocate_in_order_of(model, shape, dtype);
  for (int64_t i = 0, start = 0; i < std::ssize(tensors); start += lengths[i++]) {
    if (lengths[i] > 0) launch(kernel::Copy{}, {narrow(y, dim, start, lengths[i])}, {tensors[i]});
  }

  const std::vector<TensorRef> inputs(tensors.begin(), tensors.end());
  if (!is_recorded(inputs)) return y;
  std::vector<Shape> shapes;
  for (const Tensor& x : tensors) shapes.push_back(x.shape());
  const TensorRef output = y;
  record_node(running_op(), {&output, 1}, inputs, {},
              [dim, lengths, shapes](const Gradients& grads, const Needs& needs, const Gradients&) {
                Gradients pieces(needs.size());
                for (int64_t i = 0, start = 0; i < std::ssize(needs); start += lengths[i++]) {
                  if (needs[i])
                    pieces[i] = reshape(narrow(grads[0], dim, start, lengths[i]), shapes[i]);
                }
                return pieces;
              });
  return y;
}

Tensor stack(const std::vector<Tensor>& tensors, int64_t dim) {
  const Op op("stack");
  std::vector<Tensor> slices;
  for (const Tensor& x : tensors) {
    if (x.shape() != tensors[0].shape()) {
      fail(ErrorKind::Shape, "tensor {} is {} but tensor 0 is {}", slices.size(), x.shape(),
           tensors[0].shape());
    }
    slices.push_back(unsqueeze(x, dim));
  }
  return cat(slices, dim);
}

Tensor hstack(const std::vector<Tensor>& tensors) {
  const Op op("hstack");
  return cat(all_raised_to_rank(tensors, 1), !tensors.empty() && tensors[0].dim() > 1 ? 1 : 0);
}

Tensor vstack(const std::vector<Tensor>& tensors) {
  const Op op("vstack");
  return cat(all_raised_to_rank(tensors, 2));
}

}  // namespace wick
