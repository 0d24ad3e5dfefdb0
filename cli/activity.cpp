#include "activity.hpp"

#include <wick/error.hpp>

#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <utility>

namespace wick::cli {
namespace {

std::string current_activity = "starting";

}  // namespace

void set_activity(std::string activity) { current_activity = std::move(activity); }

std::string describe_failure(const std::exception& error) {
  const auto* own = dynamic_cast<const Error*>(&error);
  if (own != nullptr && own->kind() == ErrorKind::Memory)
    return "ran out of memory while " + current_activity + ": " + error.what();
  // A container throws `length_error` for a size that no memory could hold.
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
      dynamic_cast<const std::length_error*>(&error) != nullptr) {
    return "ran out of memory while " + current_activity;
  }
  return error.what();
}

void report_uncaught_lack_of_memory(int status) {
  static const int kStatus = status;
  static const std::terminate_handler kUsual = std::set_terminate([] {
    try {
      if (const std::exception_ptr thrown = std::current_exception())
        std::rethrow_exception(thrown);
    } catch (const std::bad_alloc&) {
      std::fprintf(stderr, "wick: ran out of memory while %s\n", current_activity.c_str());
      std::_Exit(kStatus);
    } catch (...) {
      kUsual();
    }
    kUsual();
  });
}

}  // namespace wick::cli
