#include "tasks/inputs.hpp"

#include <wick/text.hpp>

#include <charconv>
#include <filesystem>
#include <iostream>

#include "format.hpp"
#include "printable.hpp"
#include "tasks/lines.hpp"

namespace wick::cli {
namespace {

/// Whoever gives "cat.png" to a model of texts would get a result for those seven characters.
void warn_of_file_names(const std::vector<std::string>& given, const char* noun) {
  for (const std::string& each : given) {
    std::error_code ignored;
    const std::filesystem::path path = each;
    if (!path.has_extension() || !is_regular_file(path, ignored)) continue;
    std::cerr << text("wick: {} is taken as a {}, and the file of that name is not read\n",
                      in_quotes(each), noun);
    return;
  }
}

}  // namespace

void with_text_names(const std::function<std::string(std::int64_t)>& name_of,
                     const std::function<void()>& run) try {
  run();
} catch (const Error& error) {
  std::string message = error.what();
  for (const std::string_view lead : {"the text at index ", "the passage at index "}) {
    if (!message.starts_with(lead)) continue;
    std::int64_t index = 0;
    const char* rest =
        std::from_chars(message.data() + lead.size(), message.data() + message.size(), index).ptr;
    message = name_of(index) + rest;
  }
  if (const std::size_t at = message.rfind("set the option long_texts"); at != std::string::npos)
    message.replace(at, message.size(), "give --long-texts truncate or --long-texts average");
  throw Error(error.kind(), message);
}

void for_each_batch(const std::vector<std::string>& given, const char* noun,
                    const std::function<void(Texts)>& run) {
  if (!given.empty()) {
    const auto name_of = [&](std::int64_t i) { return text("{} {}", noun, i + 1); };
    for (std::int64_t i = 0; i < std::ssize(given); ++i) check_is_text(given[i], name_of(i));
    warn_of_file_names(given, noun);
    with_text_names(name_of, [&] { run(given); });
    return;
  }
  LineReader input;
  std::int64_t done = 0;
  for (auto lines = input.next_batch(); !lines.empty(); lines = input.next_batch()) {
    with_text_names([&](std::int64_t i) { return text("line {} of standard input", done + i + 1); },
                    [&] { run(lines); });
    done += std::ssize(lines);
  }
}

void for_each_file(const std::vector<std::string>& files, const char* noun, Results& results,
                   const std::function<void(const std::string&)>& read,
                   const std::function<void(const std::string&)>& use) {
  std::size_t failures = 0;
  for (const std::string& file : files) {
    try {
      read(file);
    } catch (const Error& error) {
      if (files.size() == 1) throw;
      std::cerr << "wick: " << without_controls(error.what()) << '\n';
      ++failures;
      continue;
    }
    use(file);
    results.flush();
  }
  results.finish();
  if (failures > 0) fail(ErrorKind::Io, "could not read {} of {} {}", failures, files.size(), noun);
}

}  // namespace wick::cli
