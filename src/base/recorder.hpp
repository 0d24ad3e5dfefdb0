#pragma once

#include <wick/api.hpp>
#include <wick/device.hpp>

#include <cstdint>
#include <string_view>

namespace wick {

/// What one thread tells the profiler that watches it.
class Recorder : detail::Pinned {
 public:
  /// False if a span is open already, which then takes in this one. `name` outlives the span.
  virtual bool begin(std::string_view name, bool backward) noexcept = 0;
  virtual void end() noexcept = 0;
  virtual void allocated(std::int64_t bytes, Device device) noexcept = 0;

 protected:
  Recorder() = default;
  ~Recorder() = default;
};

}  // namespace wick
