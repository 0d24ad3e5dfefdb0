#include "tensor/launch.hpp"

#include <array>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "tensor/layout.hpp"

namespace wick {
namespace {

kernel::View view_of(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  const TensorImpl& x = impl(tensor);
  Storage& storage = *x.storage;
  const int64_t skipped = x.layout.offset == 0 ? 0 : x.layout.offset * element_size(x.dtype);
  return {.data = storage.data + skipped,
          .sizes = x.layout.shape,
          .strides = x.layout.strides,
          .count = x.numel,
          .log = storage.shared.load(std::memory_order_relaxed) ? nullptr : &storage.log,
          .dtype = x.dtype,
          .contiguous = x.contiguous,
          .present = true};
}

/// Leaves the unused views unset: clearing them would be a tenth of a small op's cost.
class Views {
 public:
  explicit Views(Tensors tensors) {
    for (const Tensor& tensor : tensors)
      new (&views_.at(count_++).view) kernel::View(view_of(tensor));
  }
  operator std::span<const kernel::View>() const { return {&views_[0].view, count_}; }

 private:
  union Slot {
    Slot() {}
    kernel::View view;
  };
  std::array<Slot, kernel::kMaxOperands> views_;
  std::size_t count_ = 0;
};

const TensorImpl& first_present(Tensors tensors) {
  const TensorRef* tensor = tensors.begin();
  while (!(*tensor)->defined() && tensor + 1 != tensors.end()) ++tensor;
  return impl(*tensor);
}

void check_device(const Tensor& tensor, Device device) {
  if (tensor.defined() && tensor.device() != device) {
    fail(ErrorKind::Device, "the tensors are on different devices: {} and {}", device,
         tensor.device());
  }
}

}  // namespace

void check_writable(const Tensor& x) {
  const TensorImpl& tensor = impl(x);
  if (tensor.storage->read_only) fail(ErrorKind::Value, "the tensor is read-only: clone it first");
  if (!tensor.contiguous && may_overlap_itself(tensor.layout)) {
    fail(ErrorKind::Value,
         "cannot write to a tensor whose elements share memory (shape {}, strides {}): clone it "
         "first",
         x.shape(), x.strides());
  }
}

void launch(const kernel::Kernel& kernel, Tensors outputs, Tensors inputs) {
  check_cancellation();
  const TensorImpl& result = first_present(outputs);
  const Storage& home = *result.storage;
  const auto* map = std::get_if<kernel::Map>(&kernel);

  for (const Tensor& output : outputs) {
    check_device(output, home.device);
    if (output.defined()) check_writable(output);
  }
  const bool takes_numbers = map != nullptr || std::holds_alternative<kernel::Copy>(kernel);
  for (const Tensor& input : inputs) {
    if (!takes_numbers || input.dim() > 0 || !input.device().is_cpu())
      check_device(input, home.device);
  }
  DType dtype = inputs.size() > 0 ? first_present(inputs).dtype : result.dtype;
  if (map != nullptr) dtype = map->dtype;
  if (!home.backend.supports(kernel, dtype)) {
    fail(ErrorKind::DType, "{} is not supported on {}", dtype, home.device);
  }

  if (result.numel == 0) return;
  for (const Tensor& output : outputs) {
    if (output.defined()) impl(output).storage->log.writes.fetch_add(1, std::memory_order_relaxed);
  }
  home.backend.launch(home.device.index(), kernel, {Views(outputs), Views(inputs)});
}

}  // namespace wick
