#pragma once

#include <wick/table.hpp>

#include <string>

namespace wick::cli {

/// Warns on standard error about valid cells that differ from the training data: unseen categories,
/// other spellings, outliers and missing values. `packed` is `encoder.pack(table)`.
void print_notes(const TableEncoder& encoder, const Table& table, const Tensor& packed,
                 const std::string& file);

}  // namespace wick::cli
