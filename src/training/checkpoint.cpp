// docs/training.md has the format, which every release reads.
#include "training/checkpoint.hpp"

#include <wick/io.hpp>

#include <zlib.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "io/bytes.hpp"
#include "io/formats.hpp"
#include "io/table/unicode.hpp"
#include "ops/op.hpp"
#include "optim/state_reader.hpp"

namespace wick {
namespace {

constexpr int kVersion = 1;
/// The part that holds the default generator, and the start of the format's own keys.
constexpr const char* kOwnPart = "wick";
constexpr const char* kVersionKey = "wick.checkpoint";
constexpr const char* kPartsKey = "wick.parts";
constexpr const char* kChecksumKey = "wick.crc32";

std::string checksum_of(const StateDict& state) {
  uLong crc = 0;
  const auto add = [&](std::span<const std::byte> bytes) {
    // To zlib, a null pointer asks for the starting value.
    if (!bytes.empty())
      crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  const auto add_text = [&](const std::string& words) {
    add(std::as_bytes(std::span(words.c_str(), words.size() + 1)));
  };
  for (const auto& [key, value] : state.metadata) {
    if (key == kChecksumKey) continue;
    add_text(key);
    add_text(value);
  }
  for (const auto& [name, tensor] : std::map<std::string, Tensor>(state.begin(), state.end())) {
    add_text(name);
    add_text(std::to_string(static_cast<int>(tensor.dtype())));
    for (const int64_t size : tensor.shape()) add_text(std::to_string(size));
    const Tensor values = files::packed(tensor);
    add(bytes_of(values));
  }
  return text("{:08x}", crc);
}

/// The caller's parts, and then the default generator.
std::vector<CheckpointPart> all_parts(std::vector<CheckpointPart> parts) {
  std::set<std::string> names{kOwnPart, ""};
  for (const CheckpointPart& part : parts) {
    if (part.name.find('.') != std::string::npos || !names.insert(part.name).second) {
      fail(ErrorKind::Value,
           R"(a part cannot be named {}: each needs a name of its own, with no dots, and not "{}")",
           tables::shown(part.name), kOwnPart);
    }
  }
  parts.emplace_back(kOwnPart, default_generator());
  return parts;
}

StateDict part_of(const StateDict& stored, const std::string& name) {
  const std::string& names = stored.metadata.at(kPartsKey);
  if (('.' + names + '.').find('.' + name + '.') == std::string::npos) {
    std::string listed = names;
    std::ranges::replace(listed, '.', ' ');
    fail(ErrorKind::Value, "{} has no part {}, only: {}", stored.source, tables::shown(name),
         listed);
  }
  StateDict part;
  part.source = text("the part {} of {}", tables::shown(name), stored.source);
  const std::string prefix = name + '.';
  for (const auto& [key, tensor] : stored) {
    if (key.starts_with(prefix)) part.set(key.substr(prefix.size()), tensor);
  }
  for (const auto& [key, value] : stored.metadata) {
    if (key.starts_with(prefix)) part.metadata[key.substr(prefix.size())] = value;
  }
  return part;
}

StateDict copy_of(StateDict state) {
  const NoGrad no_grad;
  for (const auto& [name, tensor] : state)
    state.set(name, to(tensor, Device::cpu(), {.copy = true}));
  return state;
}

}  // namespace

CheckpointPart::CheckpointPart(std::string part_name, const Generator& generator)
    : name(std::move(part_name)),
      state_dict([generator] {
        const auto [seed, offset] = generator.get_state();
        return StateDict{{"seed", optim::state_number(static_cast<int64_t>(seed))},
                         {"offset", optim::state_number(static_cast<int64_t>(offset))}};
      }),
      load_state_dict([generator](const StateDict& state) {
        optim::StateReader reader(state, "the generator");
        const auto word = [&](const char* key) {
          return static_cast<std::uint64_t>(reader.tensor(key, {}, DType::Int64).item<int64_t>());
        };
        const GeneratorState given{word("seed"), word("offset")};
        reader.finish();
        generator.set_state(given);
      }) {}

CheckpointPart::CheckpointPart(std::string part_name, optim::GradScaler& scaler)
    : name(std::move(part_name)),
      state_dict([&scaler] {
        const auto [scale, growth_tracker] = scaler.get_state();
        return StateDict{{"scale", optim::state_number(scale)},
                         {"growth_tracker", optim::state_number(growth_tracker)}};
      }),
      load_state_dict([&scaler](const StateDict& state) {
        optim::StateReader reader(state, "the scaler");
        const optim::GradScalerState given{reader.number("scale"), reader.count("growth_tracker")};
        reader.finish();
        scaler.set_state(given);
      }) {}

CheckpointPart::CheckpointPart(std::string part_name, StateDict& values)
    : name(std::move(part_name)),
      state_dict([&values] { return values; }),
      load_state_dict([&values](const StateDict& state) { values = state; }) {}

StateDict read_checkpoint(const std::filesystem::path& path) {
  StateDict stored;
  try {
    stored = load(path);
  } catch (const Error& error) {
    // The advice for a foreign file would mislead here.
    if (error.kind() != ErrorKind::DType) throw;
    fail(ErrorKind::Format, "{} is damaged, or from a later release: it has an unknown dtype",
         path.string());
  }
  if (!stored.metadata.contains(kVersionKey)) {
    fail(ErrorKind::Format, "{} is not a checkpoint: it has no {} in its metadata", stored.source,
         kVersionKey);
  }
  const std::string& given = stored.metadata.at(kVersionKey);
  int version = 0;
  std::from_chars(given.data(), given.data() + given.size(), version);
  if (version > kVersion) {
    fail(ErrorKind::Format, "{} is a checkpoint of format {}, but this release reads only up to {}",
         stored.source, version, kVersion);
  }
  if (!stored.metadata.contains(kPartsKey) || !stored.metadata.contains(kChecksumKey) ||
      stored.metadata.at(kChecksumKey) != checksum_of(stored)) {
    fail(ErrorKind::Format, "{} is damaged: its content does not match its checksum",
         stored.source);
  }
  return stored;
}

void restore_checkpoint(const StateDict& stored, const std::vector<CheckpointPart>& parts) {
  const std::vector<CheckpointPart> all = all_parts(parts);
  std::vector<StateDict> given;
  std::vector<StateDict> earlier;
  for (const CheckpointPart& part : all) {
    given.push_back(part_of(stored, part.name));
    earlier.push_back(copy_of(part.state_dict()));
  }
  const Uninterrupted whole;
  std::size_t done = 0;
  try {
    for (; done < all.size(); ++done) all[done].load_state_dict(given[done]);
  } catch (...) {
    while (done-- > 0) all[done].load_state_dict(earlier[done]);
    throw;
  }
}

void save_checkpoint(const std::filesystem::path& path, const std::vector<CheckpointPart>& parts) {
  const Op op("save_checkpoint");
  StateDict whole;
  std::string names;
  for (const CheckpointPart& part : all_parts(parts)) {
    const StateDict state = part.state_dict();
    for (const auto& [key, tensor] : state) whole.set(part.name + '.' + key, tensor);
    for (const auto& [key, value] : state.metadata) whole.metadata[part.name + '.' + key] = value;
    names += (names.empty() ? "" : ".") + part.name;
  }
  whole.metadata[kVersionKey] = std::to_string(kVersion);
  whole.metadata[kPartsKey] = names;
  whole.metadata[kChecksumKey] = checksum_of(whole);
  files::write_safetensors(whole, path.string());
}

void load_checkpoint(const std::filesystem::path& path, const std::vector<CheckpointPart>& parts) {
  const Op op("load_checkpoint");
  restore_checkpoint(read_checkpoint(path), parts);
}

}  // namespace wick
