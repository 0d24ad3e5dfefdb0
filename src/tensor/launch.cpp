#include "tensor/launch.hpp"

#include <wick/stream.hpp>

#include <algorithm>
#include <array>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "tensor/capture.hpp"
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
          .present = true,
          .on_host = storage.device.is_cpu()};
}

/// A kernel's operand views. Unused slots stay uninitialised, because clearing them would be a
/// tenth of a small op's cost.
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

std::vector<kernel::View> many_views(std::span<const TensorRef> tensors) {
  std::vector<kernel::View> views;
  views.reserve(tensors.size());
  for (const Tensor& tensor : tensors) views.push_back(view_of(tensor));
  return views;
}

/// Returns the first defined tensor, or an undefined one if there is none.
const Tensor& first_present(std::span<const TensorRef> tensors) {
  for (const Tensor& tensor : tensors) {
    if (tensor.defined()) return tensor;
  }
  return kNoTensor;
}

void check_device(const Tensor& tensor, Device device) {
  if (tensor.defined() && tensor.device() != device) {
    fail(ErrorKind::Device, "the tensors are on different devices: {} and {}", device,
         tensor.device());
  }
}

void keep_in(Capture& capture, Device device, std::span<const TensorRef> tensors, bool written) {
  for (const Tensor& tensor : tensors) {
    if (tensor.defined() && !tensor.device().is_cpu()) capture.keep(tensor, device, written);
  }
}

/// Validates a launch. Returns the storage whose device runs the kernel, or null if there is no
/// work.
const Storage* admit(const kernel::Kernel& kernel, std::span<const TensorRef> outputs,
                     std::span<const TensorRef> inputs) {
  check_cancellation();
  const Tensor& result = first_present(outputs);
  const Storage& home = *impl(result).storage;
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
  const Tensor& typical = first_present(inputs).defined() ? first_present(inputs) : result;
  const DType dtype = map != nullptr ? map->dtype : typical.dtype();
  if (!home.backend.supports(kernel, dtype)) {
    fail(ErrorKind::DType, "{} is not supported on {}", dtype, home.device);
  }

  if (impl(result).numel == 0) return nullptr;
  if (Capture* capture = home.device.is_cpu() ? nullptr : thread_state().capture) {
    keep_in(*capture, home.device, outputs, true);
    keep_in(*capture, home.device, inputs, false);
  }
  return &home;
}

/// Increments each output's version counter after the kernel has ended or failed. Incrementing it
/// first would let another thread cache a packed copy of a half-written weight under the new
/// version.
class WriteCounter : detail::Pinned {
 public:
  explicit WriteCounter(std::span<const TensorRef> outputs) : outputs_(outputs) {}
  ~WriteCounter() {
    for (const Tensor& output : outputs_) {
      if (const TensorImpl* written = detail::TensorAccess::get(output))
        written->storage->log.writes.fetch_add(1, std::memory_order_release);
    }
  }

 private:
  std::span<const TensorRef> outputs_;
};

void run_on(const Storage& home, const kernel::Kernel& kernel, const kernel::Operands& operands) {
  home.backend.launch(home.device.index(), kernel, operands);
  const ThreadState& state = thread_state();
  if (state.recorder != nullptr && !home.device.is_cpu() && state.capture == nullptr)
    Stream::current(home.device).synchronize();
}

}  // namespace

void note_overwrite(const Tensor& x, Tensors sources) {
  const TensorImpl& tensor = impl(x);
  if ((tensor.dtype != DType::BFloat16 && tensor.dtype != DType::Float16) ||
      x.nbytes() != tensor.storage->bytes)
    return;
  const auto is_own = [&](const Tensor& source) {
    return source.defined() && source.is_alias_of(x);
  };
  if (std::ranges::none_of(sources, is_own))
    tensor.storage->overwritten.store(true, std::memory_order_relaxed);
}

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

[[gnu::flatten]] void launch(const kernel::Kernel& kernel, Tensors outputs, Tensors inputs) {
  if (const Storage* home = admit(kernel, outputs, inputs)) {
    const WriteCounter counter(outputs);
    run_on(*home, kernel, {Views(outputs), Views(inputs)});
    // A scatter writes only some of its output.
    if (!std::holds_alternative<kernel::Scatter>(kernel))
      note_overwrite(first_present(outputs), inputs);
  }
}

void launch_lists(const kernel::Kernel& kernel, const std::vector<Tensor>& outputs,
                  const std::vector<Tensor>& inputs) {
  const std::vector<TensorRef> written(outputs.begin(), outputs.end());
  const std::vector<TensorRef> read(inputs.begin(), inputs.end());
  if (const Storage* home = admit(kernel, written, read)) {
    const WriteCounter counter(written);
    run_on(*home, kernel, {many_views(written), many_views(read)});
  }
}

}  // namespace wick
