#include "optim/masters.hpp"

#include "ops/op.hpp"
#include "tensor/capture.hpp"

namespace wick::optim {
namespace {

bool needs_master(const Tensor& parameter) { return stepped_dtype(parameter) != parameter.dtype(); }

std::string master_name(std::size_t parameter) { return state_prefix(parameter) + "master"; }

/// Creates or drops the master weight as needed, and keeps it on the parameter's device.
void prepare_master(const Tensor& parameter, Tensor& master) {
  if (!needs_master(parameter)) {
    master = Tensor();
    return;
  }
  const OutsideCapture once;
  const DType dtype = stepped_dtype(parameter);
  master = with_strides(to(master.defined() ? master : parameter, parameter.device(), dtype),
                        result_strides(parameter.shape(), {parameter}));
}

/// If a master weight no longer rounds to its parameter's element, something else has written that
/// element, so the master takes its value. Comparing values also detects writes through raw
/// pointers and graph replays. It keeps the low bits of elements that a clamp or a mask left
/// unchanged.
Tensor reconciled(const Tensor& master, const Tensor& parameter) {
  return where(to(master, parameter.dtype()) == parameter, master, parameter);
}

}  // namespace

DType stepped_dtype(const Tensor& parameter) {
  return is_inexact(parameter.dtype()) ? accumulator_dtype(parameter.dtype()) : parameter.dtype();
}

Tensor stepped_tensor(const Tensor& parameter, Tensor& master) {
  prepare_master(parameter, master);
  if (master.defined()) return copy_(master, reconciled(master, parameter));
  return is_dense(parameter) ? parameter : clone(parameter);
}

Tensor stepped_rows(const Tensor& table, const Tensor& rows, Tensor& master) {
  prepare_master(table, master);
  const Tensor values = index_select(table, 0, rows);
  return contiguous(master.defined() ? reconciled(index_select(master, 0, rows), values) : values);
}

void round_into(const Tensor& parameter, const Tensor& stepped) {
  if (stepped.is_same(parameter)) return;
  copy_(parameter, stepped);
  impl(parameter).storage->overwritten = false;
}

void round_rows_into(const Tensor& table, const Tensor& master, const Tensor& rows,
                     const Tensor& stepped) {
  index_copy_(table, 0, rows, to(stepped, table.dtype()));
  if (!master.defined()) return;
  index_copy_(master, 0, rows, stepped);
  impl(table).storage->overwritten = false;
}

void restart_overwritten(const std::vector<Tensor>& parameters, const std::vector<Tensor>& masters,
                         bool are_loaded) {
  const NoGrad no_grad;
  const OutsideCapture once;
  const auto flag = [&](std::size_t i) -> auto& {
    return impl(parameters[i]).storage->overwritten;
  };
  for (std::size_t i = 0; i < masters.size() && !are_loaded; ++i) {
    if (masters[i].defined() && flag(i)) copy_(masters[i], parameters[i]);
  }
  // Several parameters may share a storage, so no flag is cleared until all have seen it.
  for (std::size_t i = 0; i < masters.size(); ++i) {
    if (masters[i].defined()) flag(i) = false;
  }
}

std::string state_prefix(std::size_t parameter) { return text("state.{}.", parameter); }

void write_masters(const std::vector<Tensor>& masters, StateDict& state) {
  for (std::size_t i = 0; i < masters.size(); ++i) {
    if (masters[i].defined()) state.set(master_name(i), alias(masters[i]));
  }
}

LoadedMasters::LoadedMasters(StateReader& reader, const std::vector<Tensor>& parameters,
                             std::vector<Tensor> masters)
    : masters_(std::move(masters)), values_(parameters) {
  masters_.resize(parameters.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Tensor& parameter = parameters[i];
    // If the state dict has no master weight, it will be initialised from the parameter.
    if (!reader.has(master_name(i))) continue;
    values_[i] = reader.tensor(master_name(i), parameter.shape(), parameter.dtype());
    if (needs_master(parameter) && !masters_[i].defined())
      masters_[i] = empty_like(parameter, {stepped_dtype(parameter)});
  }
}

void LoadedMasters::commit(std::vector<Tensor>& masters) {
  for (std::size_t i = 0; i < masters_.size(); ++i) {
    if (masters_[i].defined() && !is_same_view(masters_[i], values_[i]))
      copy_(masters_[i], values_[i]);
  }
  masters = std::move(masters_);
}

}  // namespace wick::optim
