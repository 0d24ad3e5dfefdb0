#pragma once

#include <exception>

namespace wick::distributed {

/// Joins a collective that this rank cannot perform, only to send its error to the other ranks.
void abandon_call(const std::exception& error) noexcept;

/// Calls `prepare`, this rank's own work before a collective. If that fails, the other ranks get an
/// error too. They would otherwise pair their call with this rank's next one.
template <class Prepare>
auto prepare_call(const Prepare& prepare) {
  try {
    return prepare();
  } catch (const std::exception& error) {
    abandon_call(error);
    throw;
  }
}

}  // namespace wick::distributed
