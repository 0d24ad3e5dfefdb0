// Carries errors across plugin_table.h, in either direction. The callee catches an exception and
// reports it, and the caller throws a new one with its own runtime.
#pragma once

#include <wick/error.hpp>

#include <new>
#include <optional>
#include <type_traits>

#include "kernel/plugin_table.h"

namespace wick::kernel {

/// Reports the exception that is being handled. Foreign ones get the kinds that the C ABI gives.
inline void report_current_error(wick_plugin_error* error) noexcept {
  constexpr auto kValue = static_cast<std::int32_t>(ErrorKind::Value);
  try {
    throw;
  } catch (const Error& thrown) {
    error->report(error, static_cast<std::int32_t>(thrown.kind()), thrown.what());
  } catch (const std::bad_alloc&) {
    error->report(error, WICK_PLUGIN_BAD_ALLOC, "");
  } catch (const std::length_error&) {
    error->report(error, WICK_PLUGIN_BAD_ALLOC, "");
  } catch (const std::exception& thrown) {
    error->report(error, kValue, thrown.what());
  } catch (...) {
    error->report(error, kValue, "a plug-in's call threw an unknown exception");
  }
}

/// Runs the body of a table's function, and reports what it throws.
template <class Body>
std::invoke_result_t<Body> reporting_to(wick_plugin_error* error, const Body& body) noexcept {
  try {
    return body();
  } catch (...) {
    report_current_error(error);
    return std::invoke_result_t<Body>();
  }
}

class ErrorReceiver : public wick_plugin_error {
 public:
  ErrorReceiver() : wick_plugin_error{receive} {}

  void throw_if_reported() const {
    if (!kind_) return;
    if (*kind_ == WICK_PLUGIN_BAD_ALLOC) throw std::bad_alloc();
    throw Error(static_cast<ErrorKind>(*kind_), message_);
  }

 private:
  static void receive(wick_plugin_error* error, std::int32_t kind, const char* message) noexcept {
    auto& self = *static_cast<ErrorReceiver*>(error);
    self.kind_ = kind;
    try {
      self.message_ = message;
    } catch (const std::exception&) {
      self.kind_ = WICK_PLUGIN_BAD_ALLOC;
    }
  }

  std::optional<std::int32_t> kind_;
  std::string message_;
};

/// Calls a table's function that can fail, and throws what it reports.
template <class Result, class... Parameters, class... Arguments>
Result call_across(Result (*function)(Parameters...), Arguments... arguments) {
  ErrorReceiver error;
  if constexpr (std::is_void_v<Result>) {
    function(arguments..., &error);
    error.throw_if_reported();
  } else {
    const Result result = function(arguments..., &error);
    error.throw_if_reported();
    return result;
  }
}

}  // namespace wick::kernel
