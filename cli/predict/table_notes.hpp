#pragma once

#include <wick/table.hpp>

#include <string>

namespace wick::cli {

/// Tells on standard error of cells that are no error, but unlike those in training: new
/// categories, other spellings, far numbers and missing cells. `packed` is `encoder.pack(table)`.
void print_notes(const TableEncoder& encoder, const Table& table, const Tensor& packed,
                 const std::string& file);

}  // namespace wick::cli
