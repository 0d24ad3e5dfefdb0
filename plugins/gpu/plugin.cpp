// Implements `kernel::Accelerator` on top of driver.hpp: kernel dispatch, copies, streams, events
// and graph capture.
#include <cstring>
#include <deque>

#include "base/device_types.hpp"
#include "base/fail.hpp"
#include "gpu/families.hpp"
#include "gpu/recording.hpp"
#include "kernel/domain.hpp"
#include "table/gpu.hpp"

namespace wick {

// The plug-in needs its own definition, because it links nothing of the library.
void throw_error(ErrorKind kind, const std::string& message) {
  const char* op = gpu::host().running_op();
  throw Error(kind, op != nullptr ? op + (": " + message) : message);
}

namespace gpu {
namespace {

/// The kernel families that only the CPU has. Their ops fall back on composed forms, which for
/// attention puts its products on the tensor cores.
template <class K>
constexpr bool kLacks =
    kernel::kIsOneOf<K, kernel::Attention, kernel::Fft, kernel::NonZero, kernel::GroupNorm,
                     kernel::Ctc, kernel::Blocks, kernel::QuantizedGemm, kernel::Requantize,
                     kernel::IntegerProduct, kernel::Forest, kernel::PagedAttention,
                     kernel::Decomposition, kernel::TriangularSolve, kernel::Pivots>;

using kernel::Place;

/// An upload of up to this size is staged through pinned memory, so the host need not wait for it.
constexpr int64_t kMostStagedBytes = 64 << 20;

constinit kernel::Host the_host{};

class Marker final : public kernel::Marker {
 public:
  Marker(Gpu& gpu, Stream stream, bool timed) : gpu_(gpu), event_(driver::record(stream, timed)) {}
  ~Marker() override { driver::discard(event_); }

  bool has_passed() override { return driver::has_passed(event_); }
  void wait() override {
    driver::synchronize(event_);
    gpu_.throw_fault();
  }
  double milliseconds_to(kernel::Marker& end) override {
    return driver::milliseconds_between(event_, static_cast<Marker&>(end).event_);
  }
  void hold(Stream stream) const { driver::hold_until(stream, event_); }

 private:
  Gpu& gpu_;
  driver::Event event_;
};

class Plugin final : public kernel::Accelerator {
 public:
  explicit Plugin(int count) {
    for (int i = 0; i < std::min(count, kMostDevices); ++i) gpus_.emplace_back(i);
  }

  [[nodiscard]] int device_count() const override { return static_cast<int>(gpus_.size()); }
  std::string device_name(int device) override { return driver::device_name(device); }

  void* allocate(int device, int64_t bytes) override { return gpus_[device].allocate(bytes); }
  void release(int device, void* memory, int64_t /*bytes*/) noexcept override {
    gpus_[device].allocator().release(memory);
  }
  void* allocate_pinned(int64_t bytes) override { return pinned_.allocate(bytes, {}); }
  void release_pinned(void* memory) noexcept override { pinned_.release(memory); }

  MemoryStats memory_stats(int device) override { return gpus_[device].allocator().stats(); }
  void reset_peak(int device) override { gpus_[device].allocator().reset_peak(); }
  void empty_cache(int device) override {
    gpus_[device].allocator().empty_cache();
    pinned_.empty_cache();
  }
  void set_cache_limit(int device, int64_t bytes) override {
    gpus_[device].allocator().set_cache_limit(bytes);
  }

  [[nodiscard]] bool supports(const kernel::Kernel& kernel, DType dtype) const override {
    // These forms of the other families are refused too, so their ops compose them.
    const auto composed = [&]<class K>(const K& given) {
      if constexpr (std::same_as<K, kernel::Conv>) {
        return given.scaled;
      } else if constexpr (kernel::kIsOneOf<K, kernel::BatchNorm, kernel::BatchNormGrad>) {
        return given.pooled.has_value();
      } else if constexpr (std::same_as<K, kernel::Copy>) {
        return given.flipped != 0;
      } else if constexpr (std::same_as<K, kernel::Reduce>) {
        return given.term || given.kind == kernel::Reduce::Kind::Product;
      } else if constexpr (std::same_as<K, kernel::Softmax>) {
        return given.strided;
      } else if constexpr (std::same_as<K, kernel::Pool>) {
        return !is_floating_point(dtype);
      } else {
        return kLacks<K>;
      }
    };
    return is_defined(kernel, dtype) && !std::visit(composed, kernel);
  }
  void launch(int device, const kernel::Kernel& any, const Operands& operands) override {
    Queue queue(gpus_[device]);
    try {
      std::visit(
          [&]<class K>(const K& kernel) {
            if constexpr (!kLacks<K>) run(queue, kernel, operands);
          },
          any);
    } catch (const Error&) {
      // Some of its kernels may have been queued.
      queue.note_uses(operands);
      throw;
    }
    queue.note_uses(operands);
  }

  void copy(const Place& to, const Place& from, int64_t bytes, bool non_blocking) override {
    if (to.device == Place::kHost) {
      copy_with_host(gpus_[from.device], to, from, bytes, non_blocking);
    } else if (from.device != Place::kHost) {
      copy_across(to, from, bytes);
    } else if (non_blocking || bytes > kMostStagedBytes) {
      copy_with_host(gpus_[to.device], to, from, bytes, non_blocking);
    } else {
      // Pinned memory is allocated in the context of the GPU that this thread used last.
      gpus_[to.device].current_stream();
      const auto release = [this](void* memory) { pinned_.release(memory); };
      const std::unique_ptr<void, decltype(release)> stage(allocate_pinned(bytes), release);
      std::memcpy(stage.get(), from.data, bytes);
      copy_with_host(gpus_[to.device], to, {Place::kHost, stage.get()}, bytes, true);
    }
  }

  Stream new_stream(int device) override { return gpus_[device].next_extra_stream(); }
  Stream current_stream(int device) override { return gpus_[device].current_stream(); }
  void use_stream(Stream stream) noexcept override {
    gpus_[stream.device].use_stream(stream, false);
  }
  std::shared_ptr<kernel::Marker> mark(Stream stream, bool timed) override {
    return std::make_shared<Marker>(gpus_[stream.device], stream, timed);
  }
  void hold_until(Stream stream, kernel::Marker& marker) override {
    static_cast<Marker&>(marker).hold(stream);
  }

  void synchronize(Stream stream) override {
    driver::synchronize(stream);
    gpus_[stream.device].throw_fault();
  }
  void synchronize(int device) override {
    gpus_[device].drain();
    gpus_[device].throw_fault();
  }
  void drain(int device) noexcept override {
    try {
      gpus_[device].drain();
      gpus_[device].allocator().wait_for_other_libraries();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next call fails alike
    }
  }

  std::unique_ptr<kernel::Recording> record(int device) override {
    // A capture can neither reuse cached blocks nor free them, so the cache is emptied first.
    gpus_[device].allocator().empty_cache();
    return std::make_unique<Recording>(gpus_[device]);
  }

 private:
  void copy_with_host(Gpu& gpu, const Place& to, const Place& from, int64_t bytes,
                      bool non_blocking) {
    const bool downloads = to.device == Place::kHost;
    const Stream stream = gpu.current_stream();
    driver::copy(stream, to.data, from.data, bytes);
    gpu.note_use(downloads ? from.data : to.data);
    if (!non_blocking) {
      synchronize(stream);
    } else if (!gpu.is_capturing()) {
      pinned_.note_use(downloads ? to.data : from.data, stream);
    }
  }

  // Each stream waits for the other, so that the copy is in order on both devices.
  void copy_across(const Place& to, const Place& from, int64_t bytes) {
    Gpu& source = gpus_[from.device];
    Gpu& target = gpus_[to.device];
    driver::connect(from.device, to.device);
    Marker(target, target.current_stream(), false).hold(source.current_stream());
    driver::copy(source.current_stream(), to.data, from.data, bytes);
    Marker(source, source.current_stream(), false).hold(target.current_stream());
    source.note_use(from.data);
    target.note_use(to.data);
  }

  std::deque<Gpu> gpus_;
  Allocator pinned_{driver::kHost};
};

}  // namespace

const kernel::Host& host() { return the_host; }

kernel::Accelerator* open_accelerator(const kernel::Host& host) {
  std::string reason = text("the plug-in is for {}", name_of(driver::type()));
  if (host.type == driver::type()) {
    the_host = host;
    if (const int count = driver::open(reason); count > 0) return new Plugin(count);
  }
  // The library keeps this reason for later ops, so it must not name the running one.
  throw Error(ErrorKind::Device, reason);
}

}  // namespace gpu
}  // namespace wick
