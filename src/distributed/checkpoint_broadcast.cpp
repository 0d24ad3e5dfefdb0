#include <wick/checkpoint.hpp>
#include <wick/distributed.hpp>
#include <wick/file.hpp>
#include <wick/from_values.hpp>

#include <memory>
#include <string>
#include <utility>

#include "distributed/world.hpp"
#include "training/checkpoint_loading.hpp"

namespace wick::distributed {

void broadcast_checkpoint(const std::filesystem::path& path,
                          const std::vector<CheckpointPart>& parts) {
  const bool reads = get_rank() == 0;
  files::Catalog catalog;
  std::string bytes;
  prepare_call([&] {
    if (!reads) return;
    catalog = read_checkpoint(std::make_shared<files::Source>(path.string(), false));
    if (get_world_size() > 1) bytes = read_file(path);
  });
  std::int64_t size = std::ssize(bytes);
  broadcast(from_blob(&size, {}, DType::Int64));
  if (size > 0) {
    prepare_call([&] { bytes.resize(size); });
    broadcast(from_blob(bytes.data(), {size}, DType::UInt8));
  }
  if (!reads)
    catalog = read_checkpoint(std::make_shared<files::Source>(path.string(), std::move(bytes)));
  restore_checkpoint(catalog, parts);
}

}  // namespace wick::distributed
