// Tracks what the program is doing, so that an out-of-memory error can say it.
#pragma once

#include <exception>
#include <string>

namespace wick::cli {

/// `activity` follows "while", as in "reading houses.csv". It holds until the next call.
void set_activity(std::string activity);

/// Returns the message for the user. For a failed allocation, it includes the activity.
std::string describe_failure(const std::exception& error);

/// Makes a failed allocation that nothing can catch, as in a destructor, end the program with the
/// same message and the exit status `status`, and not with an abort.
void report_uncaught_lack_of_memory(int status);

}  // namespace wick::cli
