#include "capi/boundary.hpp"

#include <wick/runtime.hpp>

#include <cstdlib>
#include <memory>

#include "base/for_models.hpp"

struct wick_error {
  int64_t kind;
  std::string message;
  std::uint64_t tag = 0;
};

namespace wick::capi {
namespace {

/// Carries a callback's error, with its tag, back to the C caller as an exception.
class TaggedError : public Error {
 public:
  explicit TaggedError(const wick_error& error)
      : Error(static_cast<ErrorKind>(error.kind), error.message), tag(error.tag) {}

  std::uint64_t tag;
};

// The message fits the small-string buffer, so reporting this error allocates nothing.
wick_error* out_of_memory() {
  static wick_error error{WICK_ERROR_MEMORY, "out of memory"};
  return &error;
}

}  // namespace

WICK_FOR_MODELS wick_error* current_error() noexcept {
  try {
    throw;
  } catch (const TaggedError& error) {
    return wick_error_new(static_cast<int64_t>(error.kind()), error.what(), error.tag);
  } catch (const Error& error) {
    return wick_error_new(static_cast<int64_t>(error.kind()), error.what(), 0);
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::length_error&) {
    return out_of_memory();
  } catch (const std::exception& error) {
    return wick_error_new(WICK_ERROR_VALUE, error.what(), 0);
  } catch (...) {
    return wick_error_new(WICK_ERROR_VALUE, "a callback threw an exception", 0);
  }
}

void throw_if_error(wick_error* error) {
  const std::unique_ptr<wick_error, void (*)(wick_error*)> owned(error, wick_error_free);
  if (owned) throw TaggedError(*owned);
}

WICK_FOR_MODELS void check_struct_size(std::size_t given, std::size_t known) {
  if (given > known) {
    fail(ErrorKind::Value,
         "a struct has the size {}, but Wick {} knows only {} bytes of it: is the library older "
         "than the header?",
         given, version(), known);
  }
  if (given < sizeof(std::size_t) || given % 8 != 0)
    fail(ErrorKind::Value, "a struct's size is {}: set it to the struct's sizeof", given);
}

WICK_FOR_MODELS void* new_buffer(std::size_t bytes) {
  void* buffer = std::malloc(std::max<std::size_t>(bytes, 1));
  if (buffer == nullptr) throw std::bad_alloc();
  return buffer;
}

WICK_FOR_MODELS const char* new_text(std::string_view text) {
  auto* copy = static_cast<char*>(new_buffer(text.size() + 1));
  *std::ranges::copy(text, copy).out = '\0';
  return copy;
}

DType dtype_from(wick_dtype code) {
  if (!is_dtype_code(code)) fail(ErrorKind::DType, "{} is not the code of a dtype", code);
  return static_cast<DType>(code);
}

Device device_from(wick_device code) {
  if (code < INT16_MIN || code > INT32_MAX)
    fail(ErrorKind::Device, "{} is not the code of a device", code);
  if (code <= WICK_SIM) return Device::sim(static_cast<int>(WICK_SIM - code));
  return code == WICK_CPU ? Device::cpu() : Device::cuda(static_cast<int>(code));
}

}  // namespace wick::capi

wick_error* wick_error_new(int64_t kind, const char* message, uint64_t tag) {
  const bool known = kind >= WICK_ERROR_SHAPE && kind <= WICK_ERROR_CANCELLED;
  try {
    return new wick_error{known ? kind : int64_t{WICK_ERROR_VALUE},
                          message != nullptr ? message : "", tag};
  } catch (const std::bad_alloc&) {
    return wick::capi::out_of_memory();
  }
}

int64_t wick_error_kind(const wick_error* error) { return error != nullptr ? error->kind : 0; }
const char* wick_error_message(const wick_error* error) {
  return error != nullptr ? error->message.c_str() : "";
}
uint64_t wick_error_tag(const wick_error* error) { return error != nullptr ? error->tag : 0; }

void wick_error_free(wick_error* error) {
  if (error != wick::capi::out_of_memory()) delete error;
}

void wick_buffer_free(const void* buffer) { std::free(const_cast<void*>(buffer)); }
