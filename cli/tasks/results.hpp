#pragma once

#include <string>

namespace wick::cli {

/// Prints results as they come: as plain lines, or as the items of one JSON list.
class Results {
 public:
  explicit Results(bool json) : json_(json) {}

  /// Takes JSON text, or else whole lines.
  void add(const std::string& result);
  /// Lets a program that waits for these results go on.
  void flush();
  void finish();

 private:
  bool json_;
  bool started_ = false;
  std::string pending_;
};

}  // namespace wick::cli
