// The two containers that torch.save puts a pickle and its storages in.
#include <algorithm>

#include "base/fail.hpp"
#include "io/formats.hpp"
#include "io/pytorch/flatten.hpp"

namespace wick::files {
namespace {

constexpr std::string_view kPickleName = "data.pkl";
constexpr std::string_view kStreamMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
constexpr int64_t kStreamVersion = 1001;
/// PyTorch never compresses its pickle, but an archiver may have. The ratio is limited because each
/// byte of a pickle can take 100 bytes of memory.
constexpr int64_t kMaxPickleRatio = 100;

/// The folder that data.pkl is in, whose name varies, with its slash.
std::optional<std::string> top_folder(const ZipEntries& entries) {
  for (const SharedExtent& entry : entries) {
    const std::size_t slash = entry->name.find('/');
    if (std::string_view(entry->name).substr(slash + 1) == kPickleName)
      return entry->name.substr(0, slash + 1);
  }
  return std::nullopt;
}

bool is_big_endian(const Extent& record) {
  const std::string order = record.read(0, std::min<int64_t>(record.bytes, 16));
  if (order != "big" && order != "little")
    reject_checkpoint(record.source->name(), "its byte order is neither big nor little");
  return order == "big";
}

std::string unpack_record(const Extent& record) {
  const int64_t packed = record.deflated_bytes.value_or(record.bytes);
  const int64_t limit = std::min(kMaxPickleBytes, (1 << 20) + kMaxPickleRatio * packed);
  if (record.bytes > limit) {
    reject_checkpoint(record.source->name(), text(R"("{}" has {} bytes, and the limit is {})",
                                                  record.name, record.bytes, limit));
  }
  return record.read(0, record.bytes);
}

/// Each storage is a count of elements followed by their bytes, in the order of `keys`.
Storages locate_storages(const SharedSource& source, const Pickle& pickle, const Pickle& keys) {
  std::map<std::string, StorageId> ids;
  for (const Pickled& object : pickle.objects()) {
    if (auto id = as_storage_id(object, source->name())) ids.try_emplace(id->key, *id);
  }
  Storages storages;
  int64_t offset = keys.end();
  for (const Pickled* key : keys.root().items) {
    const auto found = ids.find(key->text);
    if (found == ids.end()) reject_checkpoint(source->name(), "it lists an unknown storage");
    const StorageId& id = found->second;
    if (std::cmp_not_equal(little_endian(source->read(offset, 8)), id.bytes / id.element_bytes))
      reject_checkpoint(source->name(), text("its storage {} has the wrong size", id.key));
    source->check_range(offset + 8, id.bytes);
    storages.by_key[id.key] =
        std::make_shared<Extent>(Extent{source, offset + 8, id.bytes, id.key});
    offset += 8 + id.bytes;
  }
  if (offset < source->size())
    reject_checkpoint(source->name(), text("{} bytes follow its end", source->size() - offset));
  return storages;
}

/// `torch.jit.freeze` moves all of a module's weights into the constants of its code, so those are
/// loaded if the module has none of its own.
void add_constants(Catalog& module, Catalog constants) {
  if (module.tensors.empty()) {
    module.tensors = std::move(constants.tensors);
  } else {
    constexpr std::string_view kWhat = "a constant of the TorchScript code";
    for (const StoredTensor& x : constants.tensors) module.skipped.emplace(x.name, kWhat);
  }
  module.skipped.merge(constants.skipped);
}

}  // namespace

std::optional<Catalog> read_pytorch_zip(const Source& source, const ZipEntries& entries) {
  const std::optional<std::string> folder = top_folder(entries);
  if (!folder) return std::nullopt;
  Storages storages;
  SharedExtent pickle;
  // Only a TorchScript archive has these.
  Storages constant_storages;
  SharedExtent constants;
  ScriptClasses classes;
  for (const SharedExtent& entry : entries) {
    if (!entry->name.starts_with(*folder)) continue;
    const std::string name = entry->name.substr(folder->size());
    if (name == kPickleName) pickle = entry;
    if (name == "constants.pkl") constants = entry;
    if (name == "byteorder") storages.big_endian = is_big_endian(*entry);
    if (name.starts_with("data/")) storages.by_key[name.substr(5)] = entry;
    if (name.starts_with("constants/")) constant_storages.by_key[name.substr(10)] = entry;
    if (name.starts_with("code/") && name.ends_with(".py"))
      classes.add_file(name.substr(5, name.size() - 8), unpack_record(*entry));
  }
  constant_storages.big_endian = storages.big_endian;
  const auto read = [&](const Extent& record, Storages own,
                        const std::optional<std::string>& root) {
    const Source bytes(source.name(), unpack_record(record));
    return flatten(source.name(), Pickle(bytes, 0), std::move(own), classes, root);
  };
  Catalog catalog = read(*pickle, std::move(storages), std::nullopt);
  if (constants)
    add_constants(catalog, read(*constants, std::move(constant_storages), "constants"));
  return catalog;
}

Catalog read_pytorch_stream(const SharedSource& source) {
  // Five pickles: a magic number, a version, facts about the machine, the object, and the keys of
  // its storages. Those are little-endian, whatever the machine was.
  const std::string start = source->read(0, std::min<int64_t>(source->size(), 32));
  if (start.find(kStreamMagic) == std::string::npos && !start.starts_with(kPrintedStreamMagic)) {
    fail(ErrorKind::Format,
         "{} is cut off, or is a pickle that torch.save did not write. In Python, load it and "
         "save its tensors with torch.save{}",
         source->name(), kScikitLearnHint);
  }
  const Pickle magic(*source, 0);
  const Pickle version(*source, magic.end());
  if (version.root().integer != kStreamVersion)
    reject_checkpoint(source->name(), text("its version is not {}", kStreamVersion));
  const int64_t object_start = Pickle(*source, version.end()).end();
  const Pickle object(*source, object_start);
  Storages storages = locate_storages(source, object, Pickle(*source, object.end()));
  return flatten(source->name(), object, std::move(storages));
}

}  // namespace wick::files
