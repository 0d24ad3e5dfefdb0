// Loading has three stages, so that a failure changes nothing. First the checksum is verified, one
// chunk at a time. Then each part loads its state with placeholders for the large tensors. That
// finds any mismatch, allocates all the memory, and is cheap to undo. Finally the large tensors are
// read from the file straight into their destinations.
#include "training/checkpoint_loading.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <charconv>

#include "io/bytes.hpp"
#include "io/filling.hpp"
#include "ops/op.hpp"
#include "training/checkpoint_format.hpp"

namespace wick {
namespace {

using namespace checkpoints;
using files::Catalog;
using files::StoredTensor;

/// Tensors up to this size are never deferred. They are the only ones whose values optimizers
/// check.
constexpr int64_t kSmallBytes = 256;
constexpr int64_t kChunkBytes = 1 << 18;

std::string checksum_of(const Catalog& catalog) {
  std::map<std::string_view, const StoredTensor*> by_name;
  for (const StoredTensor& stored : catalog.tensors) by_name[stored.name] = &stored;
  Checksum checksum(catalog.metadata);
  std::vector<std::byte> buffer(kChunkBytes);
  for (const auto& [name, stored] : by_name) {
    checksum.add_header(stored->name, *stored->type.dtype, stored->shape);
    const files::Extent& extent = *stored->extent;
    for (int64_t done = 0; done < extent.bytes; done += kChunkBytes) {
      check_cancellation();
      const std::span piece = std::span(buffer).first(std::min(kChunkBytes, extent.bytes - done));
      extent.source->read(extent.offset + done, piece);
      checksum.add(piece);
    }
  }
  return checksum.hex();
}

/// Whether the file's bytes can be read straight into `place`.
bool takes_bytes_of(const Tensor& place, const StoredTensor& stored) {
  return place.device().is_cpu() && place.is_contiguous() && place.dtype() == stored.type.dtype;
}

/// Whether the cast from `stored` to `own` is lossless. If not, the part must see the values to
/// check that they fit.
bool holds_every_value(DType own, DType stored) {
  if (is_wide_unsigned(own) || is_wide_unsigned(stored)) return own == stored;
  return category(own) == category(stored) && promote_types(own, stored) == own;
}

/// The loading of one part.
class PartLoad {
 public:
  PartLoad(const Catalog& catalog, const CheckpointPart& part)
      : part_(part), earlier_(part.state_dict()) {
    const std::string& names = catalog.metadata.at(kPartsKey);
    if (('.' + names + '.').find('.' + part.name + '.') == std::string::npos) {
      std::string listed = names;
      std::ranges::replace(listed, '.', ' ');
      fail(ErrorKind::Value, "{} has no part {}, only: {}", catalog.source, quoted_name(part.name),
           listed);
    }
    given_.source = text("the part {} of {}", quoted_name(part.name), catalog.source);
    const std::string prefix = part.name + '.';
    for (const auto& [key, value] : catalog.metadata) {
      if (key.starts_with(prefix)) given_.metadata[key.substr(prefix.size())] = value;
    }
    for (const StoredTensor& stored : catalog.tensors) {
      if (stored.name.starts_with(prefix)) add(stored.name.substr(prefix.size()), stored);
    }
    for (const auto& [name, own] : earlier_) {
      if (!given_.contains(name) || !given_.at(name).is_same(own))
        earlier_.set(name, to(own, Device::cpu(), {.copy = true}));
    }
  }

  void load_small_tensors() const { part_.load_state_dict(given_); }
  void undo() const { part_.load_state_dict(earlier_); }

  /// Call it after `load_small_tensors`. It returns the bytes of scratch memory that `fill` needs.
  int64_t find_destinations() {
    const StateDict state = deferred_.empty() ? StateDict() : part_.state_dict();
    int64_t scratch = 0;
    for (auto& [name, stored, place] : deferred_) {
      // An optimizer drops the master weight of a parameter that is no longer a half float.
      if (!state.contains(name)) continue;
      place = state.at(name);
      if (!takes_bytes_of(place, *stored)) scratch = std::max(scratch, stored->extent->bytes);
    }
    return scratch;
  }

  void fill(const Tensor& scratch) const {
    for (const auto& [name, stored, place] : deferred_) {
      if (!place.defined()) continue;
      const Tensor values =
          takes_bytes_of(place, *stored)
              ? place
              : alias(scratch, {stored->shape, stored->strides}, *stored->type.dtype);
      stored->extent->source->read(stored->extent->offset, bytes_of(values));
      ++impl(values).storage->log.writes;
      impl(values).storage->overwritten = true;
      if (!values.is_same(place)) copy_(place, values);
    }
  }

 private:
  struct DeferredTensor {
    std::string name;
    const StoredTensor* stored;
    Tensor place = {};
  };

  void add(const std::string& name, const StoredTensor& stored) {
    const DType dtype = *stored.type.dtype;
    const Tensor own = earlier_.contains(name) ? earlier_.at(name) : Tensor();
    const bool fits = own.defined() && own.shape() == stored.shape;
    if (!part_.loads_in_place || stored.extent->bytes <= kSmallBytes || dtype == DType::Bool ||
        (fits && !holds_every_value(own.dtype(), dtype))) {
      given_.set(name, files::filled_tensor(stored.shape, dtype, [&](std::span<std::byte> bytes) {
                   stored.extent->read(0, bytes);
                 }));
      return;
    }
    // The placeholder is the part's own tensor, so loading it changes nothing. If the part has
    // none, an expanded zero gives the shape without taking memory.
    given_.set(name, fits ? own : expand(zeros({}, {dtype, Device::cpu()}), stored.shape));
    deferred_.push_back({name, &stored});
  }

  const CheckpointPart& part_;
  StateDict earlier_;
  StateDict given_;
  std::vector<DeferredTensor> deferred_;
};

}  // namespace

Catalog read_checkpoint(const files::SharedSource& source) {
  Catalog catalog = files::read_catalog(source);
  const std::map<std::string, std::string>& metadata = catalog.metadata;
  const std::string& name = catalog.source;
  if (catalog.format != "safetensors" || !metadata.contains(kVersionKey)) {
    fail(ErrorKind::Format, "{} is not a checkpoint: it has no {} in its metadata", name,
         kVersionKey);
  }
  const std::string& given = metadata.at(kVersionKey);
  int version = 0;
  std::from_chars(given.data(), given.data() + given.size(), version);
  if (version > kVersion) {
    fail(ErrorKind::Format, "{} is a checkpoint of format {}, but this release reads only up to {}",
         name, version, kVersion);
  }
  if (std::ranges::any_of(catalog.tensors,
                          [](const StoredTensor& x) { return !x.type.dtype || x.type.float8; }))
    fail(ErrorKind::Format, "{} is damaged, or from a later release: it has an unknown dtype",
         name);
  if (!metadata.contains(kPartsKey) || !metadata.contains(kChecksumKey) ||
      metadata.at(kChecksumKey) != checksum_of(catalog)) {
    fail(ErrorKind::Format, "{} is damaged: its content does not match its checksum", name);
  }
  return catalog;
}

void restore_checkpoint(const Catalog& catalog, const std::vector<CheckpointPart>& parts) {
  const NoGrad no_grad;
  const std::vector<CheckpointPart> all = all_parts(parts);
  std::vector<PartLoad> loads;
  for (const CheckpointPart& part : all) loads.emplace_back(catalog, part);

  const Uninterrupted whole;
  Tensor scratch;
  std::size_t done = 0;
  try {
    for (; done < loads.size(); ++done) loads[done].load_small_tensors();
    int64_t bytes = 0;
    for (PartLoad& load : loads) bytes = std::max(bytes, load.find_destinations());
    scratch = allocate({bytes}, DType::UInt8, Device::cpu());
  } catch (...) {
    while (done-- > 0) loads[done].undo();
    throw;
  }
  for (const PartLoad& load : loads) load.fill(scratch);
}

void load_checkpoint(const std::filesystem::path& path, const std::vector<CheckpointPart>& parts) {
  const Op op("load_checkpoint");
  restore_checkpoint(read_checkpoint(std::make_shared<files::Source>(path.string(), false)), parts);
}

}  // namespace wick
