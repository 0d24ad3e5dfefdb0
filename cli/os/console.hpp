// The command line and the standard streams.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace wick::cli {

/// Makes the standard streams carry UTF-8, with line endings as they are.
void prepare_console();

/// Replaces the arguments of `main` where the system gives them in another encoding.
void convert_arguments_to_utf8(int& argc, char**& argv);

bool is_input_a_terminal();
bool is_output_a_terminal();

/// Whether standard error is a terminal that understands escape sequences.
bool can_draw_on_errors();

/// The columns of standard error's terminal.
std::optional<int> terminal_width();

/// Waits until standard input has bytes or has ended. Returns false on a timeout. A negative time
/// waits without limit.
bool wait_for_input(int milliseconds);

/// Reads what standard input has, and returns the number of bytes, which is 0 at the end. It
/// returns nothing if the read should be tried again.
std::optional<std::size_t> read_input(std::span<char> buffer);

}  // namespace wick::cli
