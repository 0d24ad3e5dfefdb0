#include "tensor/plugin_accelerator.hpp"

#include "kernel/packing.hpp"
#include "kernel/plugin_errors.hpp"

namespace wick {
namespace {

using kernel::call_across;

wick_plugin_stream packed(kernel::Stream stream) { return {stream.device, stream.handle}; }
kernel::Stream unpacked(wick_plugin_stream stream) { return {stream.device, stream.handle}; }

class PluginMarker final : public kernel::Marker {
 public:
  PluginMarker(const wick_plugin_accelerator& table, void* self, kernel::Stream stream, bool timed)
      : table_(table), handle_(call_across(table.mark, self, packed(stream), timed)) {}
  ~PluginMarker() override { table_.free_marker(handle_); }

  static void* handle_of(Marker& marker) { return static_cast<PluginMarker&>(marker).handle_; }

  bool has_passed() override { return call_across(table_.has_passed, handle_); }
  void wait() override { call_across(table_.wait, handle_); }
  double milliseconds_to(Marker& end) override {
    return call_across(table_.milliseconds_between, handle_, handle_of(end));
  }

 private:
  const wick_plugin_accelerator& table_;
  void* handle_;
};

class PluginRecording final : public kernel::Recording {
 public:
  PluginRecording(const wick_plugin_accelerator& table, void* self, int device)
      : table_(table), handle_(call_across(table.record, self, device)) {}
  ~PluginRecording() override { table_.free_recording(handle_); }

  void set_paused(bool paused) noexcept override { table_.set_paused(handle_, paused); }
  void finish() override { call_across(table_.finish, handle_); }
  void replay() override { call_across(table_.replay, handle_); }

 private:
  const wick_plugin_accelerator& table_;
  void* handle_;
};

class PluginAccelerator final : public kernel::Accelerator {
 public:
  PluginAccelerator(const wick_plugin_accelerator& table, const wick_plugin_host& host)
      : table_(table), self_(call_across(table.open, &host)), count_(table.device_count(self_)) {}

  [[nodiscard]] int device_count() const override { return count_; }
  std::string device_name(int device) override {
    // CUDA's own limit on a name is 256 bytes.
    std::array<char, 256> name{};
    call_across(table_.device_name, self_, device, name.data(), std::ssize(name));
    return name.data();
  }

  void* allocate(int device, int64_t bytes) override {
    return call_across(table_.allocate, self_, device, bytes);
  }
  void release(int device, void* memory, int64_t bytes) noexcept override {
    table_.release(self_, device, memory, bytes);
  }
  void* allocate_pinned(int64_t bytes) override {
    return call_across(table_.allocate_pinned, self_, bytes);
  }
  void release_pinned(void* memory) noexcept override { table_.release_pinned(self_, memory); }

  MemoryStats memory_stats(int device) override {
    const auto [allocated, peak, cached, packed_weights] =
        call_across(table_.memory_stats, self_, device);
    return {allocated, peak, cached, packed_weights};
  }
  void reset_peak(int device) override { call_across(table_.reset_peak, self_, device); }
  void empty_cache(int device) override { call_across(table_.empty_cache, self_, device); }
  void set_cache_limit(int device, int64_t bytes) override {
    call_across(table_.set_cache_limit, self_, device, bytes);
  }

  [[nodiscard]] bool supports(const kernel::Kernel& kernel, DType dtype) const override {
    return call_across(table_.supports, self_, kernel::PackedKernel(kernel).bytes(),
                       static_cast<int>(dtype));
  }
  void launch(int device, const kernel::Kernel& kernel, const kernel::Operands& operands) override {
    const auto& [outputs, inputs] = operands;
    kernel::OperandBuffer<wick_plugin_view> views(outputs.size() + inputs.size());
    for (const kernel::View& view : outputs) views.push_back(kernel::pack_view(view));
    for (const kernel::View& view : inputs) views.push_back(kernel::pack_view(view));
    call_across(table_.launch, self_, device, kernel::PackedKernel(kernel).bytes(), views.data(),
                std::ssize(outputs), std::ssize(inputs));
  }
  void copy(const kernel::Place& to, const kernel::Place& from, int64_t bytes,
            bool non_blocking) override {
    call_across(table_.copy, self_, to.device, to.data, from.device, from.data, bytes,
                non_blocking);
  }

  kernel::Stream new_stream(int device) override {
    return unpacked(call_across(table_.new_stream, self_, device));
  }
  kernel::Stream current_stream(int device) override {
    return unpacked(call_across(table_.current_stream, self_, device));
  }
  void use_stream(kernel::Stream stream) noexcept override {
    table_.use_stream(self_, packed(stream));
  }
  std::shared_ptr<kernel::Marker> mark(kernel::Stream stream, bool timed) override {
    return std::make_shared<PluginMarker>(table_, self_, stream, timed);
  }
  void hold_until(kernel::Stream stream, kernel::Marker& marker) override {
    call_across(table_.hold_until, self_, packed(stream), PluginMarker::handle_of(marker));
  }

  void synchronize(kernel::Stream stream) override {
    call_across(table_.synchronize_stream, self_, packed(stream));
  }
  void synchronize(int device) override { call_across(table_.synchronize_device, self_, device); }
  void drain(int device) noexcept override { table_.drain(self_, device); }

  std::unique_ptr<kernel::Recording> record(int device) override {
    return std::make_unique<PluginRecording>(table_, self_, device);
  }

 private:
  const wick_plugin_accelerator& table_;
  void* self_;
  int count_;
};

}  // namespace

kernel::Accelerator* open_accelerator(const wick_plugin_accelerator& table,
                                      const wick_plugin_host& host) {
  return new PluginAccelerator(table, host);
}

}  // namespace wick
