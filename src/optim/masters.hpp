// Master weights: float32 copies of half-float parameters. An update of 2e-5 is below half of the
// spacing of bfloat16 for any weight above 0.008, so without them such a weight would never move.
#pragma once

#include "optim/state_reader.hpp"

namespace wick::optim {

/// The dtype of a parameter's master weight, if it needs one, and of its optimizer's buffers.
DType stepped_dtype(const Tensor& parameter);

/// What a step should change in place of `parameter`: a dense tensor of the stepped dtype, which is
/// the parameter itself where that will do. `master` is made, refreshed or dropped on the way.
Tensor stepped_tensor(const Tensor& parameter, Tensor& master);

/// Takes a master from its parameter again if that has been overwritten as a whole, even with the
/// values that it had. Masters that were just loaded stay, as their weights may be loaded after
/// them.
void restart_overwritten(const std::vector<Tensor>& parameters, const std::vector<Tensor>& masters,
                         bool are_loaded);

/// Such as "state.3.", the start of the names of a parameter's entries in a state.
std::string state_prefix(std::size_t parameter);

void write_masters(const std::vector<Tensor>& masters, StateDict& state);

/// The master weights of a state, checked and with memory ready, so that `commit` cannot fail.
class LoadedMasters {
 public:
  LoadedMasters(StateReader& reader, const std::vector<Tensor>& parameters,
                std::vector<Tensor> masters);

  /// It writes in place, so that a graph that has captured a step goes on from the new state.
  void commit(std::vector<Tensor>& masters);

 private:
  std::vector<Tensor> masters_;
  std::vector<Tensor> values_;
};

}  // namespace wick::optim
