#pragma once

#include <wick/api.hpp>

#include <cstdint>
#include <memory>

namespace wick {

namespace detail {
struct RandomStream;
struct GeneratorAccess;
}  // namespace detail

/// All that a generator remembers.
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
  // There is no move, which would leave a handle without a stream.
  Generator(const Generator&) = default;
  Generator& operator=(const Generator&) = default;
  ~Generator() = default;

  /// Restarts the stream.
  void manual_seed(std::uint64_t seed) const;
  [[nodiscard]] GeneratorState get_state() const;
  void set_state(GeneratorState state) const;

 private:
  friend struct detail::GeneratorAccess;

  std::shared_ptr<detail::RandomStream> stream_;
};

/// What random ops draw from when they are given no generator. Each process seeds it at random.
[[nodiscard]] WICK_API Generator default_generator();

/// Restarts the default generator.
WICK_API void manual_seed(std::uint64_t seed);

}  // namespace wick
