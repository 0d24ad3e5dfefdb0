// The layout of DLPack 1.x, declared here because Debian's header predates it.
#pragma once

#include <cstdint>

namespace wick::dlpack {

constexpr std::int32_t kCpu = 1;
constexpr std::int32_t kCuda = 2;
/// DLPack's kDLExtDev, the code for experimental devices, which the simulator uses.
constexpr std::int32_t kExtension = 12;
constexpr std::uint64_t kReadOnly = 1;

enum class TypeCode : std::uint8_t {
  Int = 0,
  UInt = 1,
  Float = 2,
  BFloat = 4,
  Complex = 5,
  Bool = 6
};

struct Array {
  void* data;
  std::int32_t device_type;
  std::int32_t device_id;
  std::int32_t rank;
  TypeCode code;
  std::uint8_t bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  /// The strides, in elements. An older producer may pass null for row-major.
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

/// DLManagedTensor.
struct Legacy {
  Array array;
  void* context;
  void (*deleter)(Legacy*);
};

/// DLManagedTensorVersioned. Under another major version, nothing after the deleter can be read.
struct Versioned {
  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  Array array;
};

}  // namespace wick::dlpack
