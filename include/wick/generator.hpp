#pragma once

#include <wick/api.hpp>

#include <cstdint>
#include <memory>

namespace wick {

namespace detail {
struct RandomStream;
struct GeneratorAccess;
}  // namespace detail

/// The complete state of a random number generator.
struct GeneratorState {
  std::uint64_t seed = 0;
  /// How many Philox blocks have been drawn.
  std::uint64_t offset = 0;

  friend bool operator==(const GeneratorState&, const GeneratorState&) = default;
};

/// A handle to a stream of random numbers (Philox 4x32-10). Copies share the stream, and any
/// number of threads may draw from it.
class WICK_API Generator {
 public:
  explicit Generator(std::uint64_t seed);
  // A move copies, so that a moved-from generator remains valid.
  Generator(const Generator&) = default;
  Generator& operator=(const Generator&) = default;
  ~Generator() = default;

  /// Sets the seed and resets the offset to 0.
  void manual_seed(std::uint64_t seed) const;
  [[nodiscard]] GeneratorState get_state() const;
  void set_state(GeneratorState state) const;

 private:
  friend struct detail::GeneratorAccess;

  std::shared_ptr<detail::RandomStream> stream_;
};

/// Returns the generator that random ops use when they are given none. Each process seeds it at
/// random.
[[nodiscard]] WICK_API Generator default_generator();

/// Seeds the default generator.
WICK_API void manual_seed(std::uint64_t seed);

}  // namespace wick
