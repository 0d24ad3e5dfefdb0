// What L-BFGS keeps between steps, and how that and its options stand in a state dict.
#pragma once

#include <wick/optim/lbfgs.hpp>

#include <deque>

#include "optim/state_reader.hpp"

namespace wick::detail {

/// Its tensors are flat, and nothing writes to them, so a copy is a cheap snapshot.
struct LBFGSState {
  /// One iteration's change of the gradient and of the position, and one over their dot product.
  struct Secant {
    Tensor y;
    Tensor s;
    double rho;
  };

  int64_t evaluations = 0;
  int64_t iterations = 0;
  /// The rest is set by the first iteration. The last one moved `distance` along `direction`.
  Tensor direction = {};
  double distance = 0;
  Tensor previous_gradient = {};
  double previous_loss = 0;
  /// The initial inverse Hessian is this multiple of the identity.
  double scale = 1;
  /// The oldest comes first.
  std::deque<Secant> history = {};
};

}  // namespace wick::detail

namespace wick::optim {

/// Checks the options that a parameter group does not hold, and sets the default of `max_eval`.
LBFGSOptions checked_lbfgs_options(LBFGSOptions options);

void write_lbfgs(const LBFGSOptions& options, const detail::LBFGSState& kept, StateDict& state);
LBFGSOptions read_lbfgs_options(StateReader& reader);
/// `size` is the number of real numbers in all the parameters.
detail::LBFGSState read_lbfgs_state(StateReader& reader, int64_t size);

}  // namespace wick::optim
