#pragma once

#include <wick/api.hpp>
#include <wick/device.hpp>

#include <cstdint>
#include <string_view>

namespace wick {

/// The interface through which a thread reports to its profiler.
class Recorder : detail::Pinned {
 public:
  /// Opens a span. It returns false if one is open already, which then includes this one. `name`
  /// must outlive the span.
  virtual bool begin(std::string_view name, bool backward) noexcept = 0;
  virtual void end() noexcept = 0;
  virtual void allocated(std::int64_t bytes, Device device) noexcept = 0;

 protected:
  Recorder() = default;
  ~Recorder() = default;
};

}  // namespace wick
