#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <wick/distributed.hpp>
#include <wick/error.hpp>
#include <wick/runtime.hpp>

#include <iostream>

#include "activity.hpp"
#include "bad_usage.hpp"
#include "commands.hpp"
#include "flags/flags.hpp"
#include "flags/literal_arguments.hpp"
#include "flags/profiling.hpp"
#include "os/console.hpp"
#include "printable.hpp"

namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
/// Shells report death by a signal as 128 plus the signal's number.
constexpr int kSignalExitBase = 128;

void print_info() {
  const std::string_view target = wick::cpu_target();
  const int threads = wick::get_num_threads();
  std::cout << "version  " << wick::version() << "\nvectors  " << target << "\nthreads  " << threads
            << "\ndevices ";
  for (const wick::Device device : wick::devices()) std::cout << ' ' << device;
  std::cout << '\n';
  try {
    // Where there is no GPU, asking for the first one's name tells why.
    for (int i = 0; i < std::max(wick::cuda::device_count(), 1); ++i) {
      const wick::Device gpu = wick::Device::cuda(i);
      const std::string name = wick::device_name(gpu);
      std::cout << gpu << "   " << name << '\n';
    }
  } catch (const wick::Error& error) {
    std::cout << "note     " << error.what() << '\n';
  }
}

/// Truncates the command line between arguments, in case it has a long text or thousands of files.
std::string short_command_line(int argc, char** argv) {
  constexpr std::size_t kMaxLength = 200;
  std::string line = "wick";
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (line.size() + word.size() > kMaxLength) return line + " ...";
    line += ' ' + wick::cli::printable(word);
  }
  return line;
}

int run(int argc, char** argv) {
  wick::cli::set_activity("running `" + short_command_line(argc, argv) + '`');
  CLI::App app("Wick: a small, fast tensor and autograd engine", "wick");
  app.set_version_flag("--version", std::string(wick::version()));
  app.require_subcommand(0, 1);
  // On Windows, CLI11 would take a path or a text that starts with a slash for a flag.
  app.allow_windows_style_options(false);

  wick::cli::add_training_commands(app);
  wick::cli::add_task_commands(app);
  wick::cli::add_run_command(app);
  wick::cli::Profiling profiling;
  for (CLI::App* runs_a_model : app.get_subcommands({})) profiling.add_flags(*runs_a_model);
  wick::cli::add_download_command(app);
  wick::cli::add_file_commands(app);
  app.add_subcommand("info", "Show the version, vector instructions, threads and devices")
      ->callback(print_info);

  try {
    wick::cli::parse_literally(app, argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  } catch (const wick::cli::BadUsage& error) {
    std::cerr << "wick: " << error.what() << '\n';
    return kBadUsage;
  } catch (const wick::cli::Interrupted& stop) {
    profiling.finish();
    return kSignalExitBase + stop.signal;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadUsage;
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  profiling.finish();
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  wick::cli::report_uncaught_lack_of_memory(kFailed);
  try {
    wick::cli::prepare_console();
    wick::cli::convert_arguments_to_utf8(argc, argv);
    return run(argc, argv);
  } catch (const std::exception& error) {
    const bool alone = wick::distributed::get_world_size() == 1;
    const std::string rank = alone ? "" : ", rank " + std::to_string(wick::distributed::get_rank());
    std::cerr << "wick" + rank + ": " +
                     wick::cli::for_terminal(wick::cli::describe_failure(error)) + '\n';
    return kFailed;
  }
}
