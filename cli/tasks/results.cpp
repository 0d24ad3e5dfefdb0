#include "tasks/results.hpp"

#include <iostream>
#include <utility>

#include "format.hpp"

namespace wick::cli {

void Results::add(const std::string& result) {
  if (json_) pending_ += std::exchange(started_, true) ? ",\n " : "[";
  pending_ += result;
}

void Results::flush() {
  if (!(std::cout << std::exchange(pending_, {})).flush())
    fail(ErrorKind::Io, "cannot write to standard output");
}

void Results::finish() {
  if (json_) pending_ += started_ ? "]\n" : "[]\n";
  flush();
}

}  // namespace wick::cli
