#include "tensor/generator.hpp"

#include <atomic>

#include "base/os/process.hpp"

namespace wick {

namespace detail {

struct RandomStream {
  std::atomic<std::uint64_t> seed;
  std::atomic<std::uint64_t> offset;
};

struct GeneratorAccess {
  static RandomStream& stream(const Generator& generator) { return *generator.stream_; }
};

}  // namespace detail

Generator::Generator(std::uint64_t seed) : stream_(std::make_shared<detail::RandomStream>()) {
  manual_seed(seed);
}

void Generator::manual_seed(std::uint64_t seed) const { set_state({.seed = seed}); }

GeneratorState Generator::get_state() const { return {stream_->seed, stream_->offset}; }

void Generator::set_state(GeneratorState state) const {
  stream_->seed = state.seed;
  stream_->offset = state.offset;
}

Generator default_generator() {
  static const auto* const generator = new Generator(os::random_seed());
  return *generator;
}

void manual_seed(std::uint64_t seed) { default_generator().manual_seed(seed); }

GeneratorState claim_blocks(const std::optional<Generator>& generator, std::uint64_t blocks) {
  const Generator source = generator ? *generator : default_generator();
  detail::RandomStream& stream = detail::GeneratorAccess::stream(source);
  return {stream.seed, stream.offset.fetch_add(blocks)};
}

}  // namespace wick
