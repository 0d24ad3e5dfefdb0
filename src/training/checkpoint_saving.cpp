// The parts of a checkpoint, and how they are saved.
#include <wick/checkpoint.hpp>
#include <wick/text.hpp>

#include <set>
#include <typeinfo>

#include "io/bytes.hpp"
#include "io/file_kinds.hpp"
#include "io/formats.hpp"
#include "ops/op.hpp"
#include "optim/state_reader.hpp"
#include "training/checkpoint_format.hpp"

namespace wick {
namespace checkpoints {

Checksum::Checksum(const std::map<std::string, std::string>& metadata) {
  for (const auto& [key, value] : metadata) {
    if (key == kChecksumKey) continue;
    add_text(key);
    add_text(value);
  }
}

void Checksum::add_header(const std::string& name, DType dtype, const Shape& shape) {
  add_text(name);
  add_text(std::to_string(static_cast<int>(dtype)));
  for (const int64_t size : shape) add_text(std::to_string(size));
}

void Checksum::add(std::span<const std::byte> bytes) { crc_ = files::checksum(bytes, crc_); }

void Checksum::add_text(const std::string& words) {
  add(std::as_bytes(std::span(words.c_str(), words.size() + 1)));
}

std::string Checksum::hex() const { return text("{:08x}", crc_); }

std::vector<CheckpointPart> all_parts(std::vector<CheckpointPart> parts) {
  // This part holds the default generator. Its name is also the prefix of the format's own keys.
  constexpr const char* kOwnPart = "wick";
  std::set<std::string> names{kOwnPart, ""};
  for (const CheckpointPart& part : parts) {
    if (part.name.find('.') != std::string::npos || !names.insert(part.name).second) {
      fail(ErrorKind::Value,
           R"(a part cannot be named {}: each needs a name of its own, with no dots, and not "{}")",
           quoted_name(part.name), kOwnPart);
    }
  }
  parts.emplace_back(kOwnPart, default_generator());
  return parts;
}

}  // namespace checkpoints

bool detail::is_built_in(const optim::Optimizer& optimizer) {
  // A subclass may make its state in any way, and the history of L-BFGS varies in length.
  const std::type_info& type = typeid(optimizer);
  return type == typeid(optim::SGD) || type == typeid(optim::Adam) ||
         type == typeid(optim::AdamW) || type == typeid(optim::RMSprop) ||
         type == typeid(optim::Adagrad) || type == typeid(optim::NAdam) ||
         type == typeid(optim::RAdam) || type == typeid(optim::Adamax) ||
         type == typeid(optim::Adadelta) || type == typeid(optim::Adafactor) ||
         type == typeid(optim::Muon) || type == typeid(optim::SparseAdam);
}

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

void save_checkpoint(const std::filesystem::path& path, const std::vector<CheckpointPart>& parts) {
  using namespace checkpoints;
  const Op op("save_checkpoint");
  files::refuse_model_name(path.string());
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
  Checksum checksum(whole.metadata);
  for (const auto& [name, tensor] : std::map<std::string, Tensor>(whole.begin(), whole.end())) {
    checksum.add_header(name, tensor.dtype(), tensor.shape());
    const Tensor values = files::packed(tensor);
    checksum.add(bytes_of(values));
  }
  whole.metadata[kChecksumKey] = checksum.hex();
  files::write_safetensors(whole, path.string());
}

}  // namespace wick
