// The factory tables for objects that C constructs by name. tools/opgen generates their rows from
// the C++ declarations.
#pragma once

#include <wick/data.hpp>
#include <wick/nn/module.hpp>

#include "capi/arguments.hpp"
#include "capi/layers.hpp"
#include "capi/optimizers.hpp"
#include "capi/shared_layers.hpp"

namespace wick::capi {

template <class Result, class... Leading>
struct Maker {
  const char* kind;
  Result (*make)(Leading..., wick_values);
};

using LayerMaker = Maker<std::unique_ptr<nn::Module>>;
using InitialiserMaker = Maker<void, const Tensor&>;
using OptimizerMaker = Maker<std::unique_ptr<optim::Optimizer>, const std::vector<Tensor>&>;
using ScheduleMaker = Maker<Schedule::Scheduler, optim::Optimizer&>;
using SamplerMaker = Maker<data::Sampler>;

std::span<const LayerMaker> layer_makers();
std::span<const InitialiserMaker> initialiser_makers();
std::span<const OptimizerMaker> optimizer_makers();
std::span<const ScheduleMaker> schedule_makers();
std::span<const SamplerMaker> sampler_makers();

/// Runs a built-in module that has only one form of `forward`.
std::vector<Tensor> call_forward(const nn::Module& module, wick_values arguments);

/// Calls the factory named `kind`, and labels its errors with that name. `noun` says what the table
/// constructs, for the error if there is no such factory.
template <class Row, class... Values>
auto make_by_name(std::span<const Row> table, const char* noun, const char* kind,
                  Values&&... values) {
  const std::string_view wanted = required_text(kind, "the kind");
  const auto row = std::ranges::find(table, wanted, &Row::kind);
  if (row == table.end()) fail(ErrorKind::Value, R"(there is no {} "{}")", noun, wanted);
  const Op op(row->kind);
  return row->make(std::forward<Values>(values)...);
}

/// Binds the arguments of a `forward`, with errors labelled "forward". The `Op` must end before the
/// module runs, because autocast skips ops that are nested in another op.
void as_forward(const auto& bind) {
  const Op op("forward");
  bind();
}

// Conversions for the parameter types that constructors take but ops do not.

#define WICK_CONVERTER(Type)                             \
  template <>                                            \
  struct Converter<Type> {                               \
    static bool read(const wick_value& value, Type& to); \
  }

using Triple = std::array<double, 3>;

WICK_CONVERTER(Triple);
WICK_CONVERTER(std::vector<int64_t>);
WICK_CONVERTER(optim::StepFunction);
WICK_CONVERTER(std::vector<optim::StepFunction>);
WICK_CONVERTER(std::vector<optim::LRScheduler>);
WICK_CONVERTER(std::optional<data::Sampler>);
WICK_CONVERTER(data::CollateFunction);

#undef WICK_CONVERTER

template <std::derived_from<nn::Module> M>
struct Converter<std::shared_ptr<M>> {
  static bool read(const wick_value& value, std::shared_ptr<M>& to) {
    if (value.kind == WICK_VALUE_HANDLE)
      to = std::dynamic_pointer_cast<M>(object_at<nn::Module>(value.integer));
    if (to) share_layer(to);
    return to != nullptr;
  }
};

}  // namespace wick::capi
