// Copies between devices move only contiguous bytes. Casts and changes of layout run on the GPU
// where they can.
#include "tensor/transfer.hpp"

#include "base/fail.hpp"
#include "tensor/capture.hpp"
#include "tensor/launch.hpp"
#include "tensor/layout.hpp"
#include "tensor/make.hpp"

namespace wick {
namespace {

bool has_same_bytes(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.shape() == b.shape() && is_dense(a) &&
         has_strides(b, a.strides());
}

Tensor allocate_twin(const Tensor& x, Device device) {
  return allocate(x.shape(), result_strides(x.shape(), {x}), x.dtype(), device);
}

Tensor copied(Tensor to, const Tensor& from) {
  launch(kernel::Copy{}, {to}, {from});
  return to;
}

kernel::Place place_of(const Tensor& x) {
  const Storage& storage = *impl(x).storage;
  return {storage.device.is_cpu() ? kernel::Place::kHost : storage.device.index(),
          storage.data + x.storage_offset() * element_size(x.dtype())};
}

void move_bytes(const Tensor& to, const Tensor& from, bool non_blocking) {
  const Device device = from.device().is_cpu() ? to.device() : from.device();
  const Tensor& other = from.device().is_cpu() ? from : to;
  const DeviceType pinned_for = impl(other).storage->pinned_for;
  non_blocking = non_blocking && pinned_for == device.type();
  if (Capture* capture = thread_state().capture) {
    if (!non_blocking) {
      refuse_in_capture(to.device().is_cpu()
                            ? "a read by the host, unless it is non_blocking and to pinned memory"
                            : "a copy between devices, unless it is non_blocking and pinned");
    }
    capture->keep(to, device, true);
    capture->keep(from, device, false);
  }
  accelerator_of(device).copy(place_of(to), place_of(from), to.nbytes(), non_blocking);
  impl(to).storage->log.writes.fetch_add(1, std::memory_order_release);
  note_overwrite(to, {from});
}

void download(const Tensor& to, const Tensor& from, bool non_blocking) {
  if (!is_dense(to)) {
    const Tensor dense = allocate_twin(to, to.device());
    download(dense, from, false);
    copied(to, dense);
    return;
  }
  move_bytes(to, has_same_bytes(to, from) ? from : copied(allocate_twin(to, from.device()), from),
             non_blocking);
}

void upload(const Tensor& to, const Tensor& from, bool non_blocking) {
  const Tensor source = is_dense(from) ? from : copied(allocate_twin(from, from.device()), from);
  const Tensor landing = has_same_bytes(source, to) ? to : allocate_twin(source, to.device());
  move_bytes(landing, source, non_blocking);
  if (!landing.is_same(to)) copied(to, landing);
}

}  // namespace

void transfer(const Tensor& to, const Tensor& from, bool non_blocking) {
  const Device source = from.device();
  const Device target = to.device();
  // A 0-d CPU tensor is passed as a kernel argument, so it needs no upload.
  if (source == target || (source.is_cpu() && from.dim() == 0 && !non_blocking)) {
    launch(kernel::Copy{}, {to}, {from});
    return;
  }
  check_cancellation();
  check_writable(to);
  if (to.numel() == 0) return;
  if (target.is_cpu()) {
    download(to, from, non_blocking);
  } else if (source.is_cpu() || source.type() == target.type()) {
    upload(to, from, non_blocking);
  } else {
    const Tensor relay = allocate_twin(from, Device::cpu());
    download(relay, from, false);
    upload(to, relay, false);
  }
}

}  // namespace wick
