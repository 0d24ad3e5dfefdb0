// Master weights: float32 copies of half-float parameters. An update of 2e-5 is below half of the
// spacing of bfloat16 for any weight above 0.008, so without them such a weight would never move.
#pragma once

#include "optim/state_reader.hpp"

namespace wick::optim {

/// Returns the dtype of a parameter's optimizer state, and of its master weight if it has one.
DType stepped_dtype(const Tensor& parameter);

/// Returns the tensor that a step should update: a dense tensor of `stepped_dtype`, which is
/// `parameter` itself if that qualifies. It creates, refreshes or drops `master` as needed.
Tensor stepped_tensor(const Tensor& parameter, Tensor& master);

/// Like `stepped_tensor` for some rows of a table, at no cost for the others. It returns a copy.
Tensor stepped_rows(const Tensor& table, const Tensor& rows, Tensor& master);

/// Each brings the parameter, and any master weight, up to date with what a step has updated.
void round_into(const Tensor& parameter, const Tensor& stepped);
void round_rows_into(const Tensor& table, const Tensor& master, const Tensor& rows,
                     const Tensor& stepped);

/// Reinitialises the master weight of each parameter that has been completely overwritten, even
/// with the same values. Master weights that were just loaded are kept, because the model's weights
/// may be loaded after the optimizer's state.
void restart_overwritten(const std::vector<Tensor>& parameters, const std::vector<Tensor>& masters,
                         bool are_loaded);

/// Returns the prefix of a parameter's keys in a state dict, such as "state.3.".
std::string state_prefix(std::size_t parameter);

void write_masters(const std::vector<Tensor>& masters, StateDict& state);

/// The master weights of a state dict, validated and allocated so that `commit` cannot fail.
class LoadedMasters {
 public:
  LoadedMasters(StateReader& reader, const std::vector<Tensor>& parameters,
                std::vector<Tensor> masters);

  /// Copies the master weights in place, so that a captured GPU graph continues from the new state.
  void commit(std::vector<Tensor>& masters);

 private:
  std::vector<Tensor> masters_;
  std::vector<Tensor> values_;
};

}  // namespace wick::optim
