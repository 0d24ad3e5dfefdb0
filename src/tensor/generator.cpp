#include "tensor/generator.hpp"

#include <atomic>

#include "base/fail.hpp"
#include "base/os/process.hpp"
#include "tensor/capture.hpp"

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
  refuse_in_capture("the seeding of a generator");
  stream_->seed = state.seed;
  stream_->offset = state.offset;
}

Generator default_generator() {
  static const auto* const generator = [] {
    const OutsideCapture once;
    return new Generator(os::random_seed());
  }();
  return *generator;
}

void manual_seed(std::uint64_t seed) { default_generator().manual_seed(seed); }

GeneratorState claim_blocks(const std::optional<Generator>& generator, std::uint64_t blocks) {
  const Generator source = generator ? *generator : default_generator();
  detail::RandomStream& stream = detail::GeneratorAccess::stream(source);
  return {stream.seed, stream.offset.fetch_add(blocks)};
}

static Claim claim_anew(Device device, const std::optional<Generator>& generator,
                        std::uint64_t blocks) {
  Capture* capture = thread_state().capture;
  if (capture == nullptr) return {claim_blocks(generator, blocks)};
  if (device.is_cpu()) refuse_in_capture("random numbers on the CPU");

  // Each replay reserves all the Philox blocks that the graph draws from this generator at once.
  struct Drawn {
    std::shared_ptr<std::uint64_t> blocks;
    Tensor start;
  };
  const Generator source = generator ? *generator : default_generator();
  std::any& notes = capture->notes_of(&detail::GeneratorAccess::stream(source));
  if (!notes.has_value()) {
    const auto total = std::make_shared<std::uint64_t>(0);
    notes = Drawn{total, capture->live([source, total] {
                    const GeneratorState state = claim_blocks(source, *total);
                    return Capture::Live{state.seed, state.offset};
                  })};
  }
  const auto& drawn = std::any_cast<const Drawn&>(notes);
  return {{0, std::exchange(*drawn.blocks, *drawn.blocks + blocks)}, drawn.start};
}

static constinit thread_local ClaimLog* innermost_log = nullptr;

ClaimLog::ClaimLog(std::vector<Claim>& claims, bool repeats)
    : claims_(claims), repeats_(repeats), enclosing_(std::exchange(innermost_log, this)) {}

ClaimLog::~ClaimLog() { innermost_log = enclosing_; }

Claim ClaimLog::claim(Device device, const std::optional<Generator>& generator,
                      std::uint64_t blocks) {
  if (!repeats_) {
    const Override outer(innermost_log, enclosing_);
    return claims_.emplace_back(claim_blocks_on(device, generator, blocks));
  }
  if (repeated_ == claims_.size())
    fail(ErrorKind::Autograd, "a checkpoint's function drew more often than in its first call");
  return claims_[repeated_++];
}

Claim claim_blocks_on(Device device, const std::optional<Generator>& generator,
                      std::uint64_t blocks) {
  return innermost_log != nullptr ? innermost_log->claim(device, generator, blocks)
                                  : claim_anew(device, generator, blocks);
}

}  // namespace wick
