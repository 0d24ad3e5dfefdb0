#include "nn/tensor_versions.hpp"

#include <wick/ops.hpp>

#include "base/for_models.hpp"
#include "nn/members_access.hpp"
#include "tensor/impl.hpp"

namespace wick::nn {

WICK_FOR_MODELS std::vector<TensorVersion> tensor_versions(const Module& module) {
  const Running running(module);
  std::vector<TensorVersion> versions;
  for (const auto& member : detail::MembersAccess::tree(module)) {
    if (member.module != nullptr) continue;
    const auto writes = impl(member.tensor).storage->log.writes.load(std::memory_order_acquire);
    versions.push_back({detach(member.tensor), writes});
  }
  return versions;
}

}  // namespace wick::nn
