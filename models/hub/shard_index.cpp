#include "models/hub/shard_index.hpp"

namespace wick::models {

std::map<std::string, std::set<std::string>> tensors_by_shard(const Json& index) {
  const Json weight_map = index["weight_map"];
  if (!weight_map.is_object()) weight_map.refuse("but it must give the file of each tensor");
  std::map<std::string, std::set<std::string>> shards;
  weight_map.each_member([&](const std::string& tensor, const Json& shard) {
    const std::string file = shard.string();
    if (file.empty() || file == "." || file == ".." ||
        file.find_first_of(std::string_view("/\\\0", 3)) != std::string::npos)
      shard.refuse("which is not the name of a file beside the index");
    shards[file].insert(tensor);
  });
  return shards;
}

}  // namespace wick::models
