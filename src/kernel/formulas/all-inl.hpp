// Every formula's definition. It is included inside a namespace, as formulas.hpp explains. Each
// file may use the formulas of those before it.

// clang-format off
#include "kernel/formulas/arithmetic-inl.hpp"
#include "kernel/formulas/integers-inl.hpp"
#include "kernel/formulas/functions-inl.hpp"
#include "kernel/formulas/special-inl.hpp"
#include "kernel/formulas/activations-inl.hpp"
#include "kernel/formulas/losses-inl.hpp"
// clang-format on
