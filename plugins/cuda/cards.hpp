// Whether the plug-in has code that a card can run. This is worked out from the list that it was
// compiled for, because trying a kernel would create a context on every GPU of the machine.
#pragma once

#include <string>
#include <string_view>

namespace wick::gpu::cuda {

/// Versions are in CUDA's encoding, where 12040 means 12.4.
struct Card {
  std::string name;
  /// The compute capability: 75 for sm_75.
  int capability;
  int driver_version;
};

struct Build {
  /// The entries of `CMAKE_CUDA_ARCHITECTURES`, with commas between them.
  std::string_view architectures;
  int toolkit_version;
};

/// Says why the card cannot run the build, and what would help. It is empty if the card can, or if
/// the list has an entry that is not a number, such as "native".
std::string reason_to_refuse(const Card& card, const Build& build);

std::string version_text(int version);

}  // namespace wick::gpu::cuda
