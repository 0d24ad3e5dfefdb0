// The public view of a file's catalog.
#include <wick/io.hpp>

#include <memory>
#include <utility>

#include "io/catalog.hpp"
#include "io/naming.hpp"

namespace wick {
namespace {

files::Catalog open_catalog(const std::filesystem::path& path) {
  return files::read_catalog(std::make_shared<files::Source>(path.string(), false));
}

FileCatalog to_public(files::Catalog catalog) {
  FileCatalog listing;
  listing.format = catalog.format;
  for (files::StoredTensor& x : catalog.tensors)
    listing.tensors.push_back({std::move(x.name), x.type.dtype, std::move(x.type.name), x.shape});
  listing.metadata = std::move(catalog.metadata);
  listing.skipped = std::move(catalog.skipped);
  for (files::UnsupportedObject& object : catalog.unsupported)
    listing.unsupported.push_back(std::move(object.message));
  listing.shards.assign(catalog.shards.begin(), catalog.shards.end());
  return listing;
}

}  // namespace

FileCatalog read_catalog(const std::filesystem::path& path) {
  return to_public(open_catalog(path));
}

FileCatalog read_catalog(const std::filesystem::path& path, const LoadOptions& options) {
  files::Catalog catalog = open_catalog(path);
  files::select_and_rename(catalog, options);
  return to_public(std::move(catalog));
}

}  // namespace wick
