// What `wick train` does differently under `mpirun`.
#pragma once

#include <string>

#include "commands.hpp"

namespace wick::cli {

/// Joins the other ranks, if there are any, and gives each on a host a GPU of its own.
void join_ranks(TrainSettings& settings);

/// Whether this is rank 0, which alone prints and writes. It stays valid after the group is
/// destroyed.
bool is_main_rank();

/// Prints a line on standard error, once for the whole job.
void log_line(const std::string& line);

}  // namespace wick::cli
