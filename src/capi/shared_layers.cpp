#include "capi/shared_layers.hpp"

#include <mutex>
#include <unordered_map>

namespace wick::capi {
namespace {

struct SharedLayers {
  std::mutex mutex;
  std::unordered_map<const nn::Module*, std::weak_ptr<void>> owners;
  std::size_t size_after_pruning = 0;
};

// Never destroyed, because Go may collect garbage while the process exits.
SharedLayers& shared_layers() {
  static auto* const kLayers = new SharedLayers;
  return *kLayers;
}

}  // namespace

void share_layer(const std::shared_ptr<nn::Module>& layer) {
  SharedLayers& shared = shared_layers();
  const std::scoped_lock lock(shared.mutex);
  if (shared.owners.size() > 2 * shared.size_after_pruning) {
    std::erase_if(shared.owners, [](const auto& entry) { return entry.second.expired(); });
    shared.size_after_pruning = shared.owners.size();
  }
  shared.owners[layer.get()] = layer;
}

std::weak_ptr<void> owner_of_layer(const nn::Module& layer) {
  SharedLayers& shared = shared_layers();
  const std::scoped_lock lock(shared.mutex);
  const auto found = shared.owners.find(&layer);
  return found != shared.owners.end() ? found->second : std::weak_ptr<void>();
}

}  // namespace wick::capi
