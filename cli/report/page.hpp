#pragma once

#include <string>

#include "train/loop.hpp"

namespace wick::cli {

/// An HTML page that needs no other file, and no script.
std::string report_page(const Job& job, const Run& run);

}  // namespace wick::cli
