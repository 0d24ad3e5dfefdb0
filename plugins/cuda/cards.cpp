// CUDA's rules of compatibility. Machine code runs on cards of its own major version whose minor
// version is no lower. PTX runs on any later card, but the driver has to compile it, and can only
// if it is as new as the toolkit.
#include "cuda/cards.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace wick::gpu::cuda {
namespace {

/// The T4's. CUDA 13 compiles for nothing older.
constexpr int kOldestCapability = 75;

/// Whether a card is in the range of code for `target`. After the number, "a" confines the code to
/// that very card, and "f" to its family.
bool is_in_range(int capability, int target, std::string_view suffix, bool is_ptx) {
  if (suffix.starts_with('a')) return capability == target;
  const bool crosses_families = is_ptx && !suffix.starts_with('f');
  return capability >= target && (crosses_families || capability / 10 == target / 10);
}

}  // namespace

std::string version_text(int version) { return text("{}.{}", version / 1000, version % 1000 / 10); }

std::string reason_to_refuse(const Card& card, const Build& build) {
  bool has_ptx = false;
  for (std::string_view rest = build.architectures; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    int target = 0;
    const auto [end, error] = std::from_chars(entry.data(), entry.data() + entry.size(), target);
    if (error != std::errc()) return {};
    const std::string_view suffix(end, entry.data() + entry.size());
    if (!suffix.ends_with("-virtual") && is_in_range(card.capability, target, suffix, false))
      return {};
    if (!suffix.ends_with("-real") && is_in_range(card.capability, target, suffix, true))
      has_ptx = true;
  }
  if (has_ptx && card.driver_version >= build.toolkit_version) return {};

  const std::string subject = text("the {} has compute capability {}.{}", card.name,
                                   card.capability / 10, card.capability % 10);
  if (card.capability < kOldestCapability) return subject + ", and Wick needs 7.5 or later";
  const std::string rebuild = text("build it with CMAKE_CUDA_ARCHITECTURES={}", card.capability);
  if (!has_ptx) {
    return text("{}, but the plug-in has code only for {}: {}", subject, build.architectures,
                rebuild);
  }
  return text(
      "{}, for which the plug-in has only PTX of CUDA {}, and the driver has CUDA {}: update the "
      "driver, or {}",
      subject, version_text(build.toolkit_version), version_text(card.driver_version), rebuild);
}

}  // namespace wick::gpu::cuda
