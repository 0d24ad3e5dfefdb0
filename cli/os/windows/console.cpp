#include "os/console.hpp"

#include <fcntl.h>
#include <io.h>
#include <windows.h>
// This needs windows.h first.
#include <shellapi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "format.hpp"

namespace wick::cli {
namespace {

constexpr int kMostBytesPerUnit = 3;

std::string utf8_of(std::wstring_view wide) {
  std::string utf8(wide.size() * kMostBytesPerUnit, '\0');
  utf8.resize(WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()),
                                  utf8.data(), static_cast<int>(utf8.size()), nullptr, nullptr));
  return utf8;
}

/// Nothing if the stream is not a console.
std::optional<DWORD> console_mode(DWORD stream) {
  DWORD mode = 0;
  return GetConsoleMode(GetStdHandle(stream), &mode) ? std::optional(mode) : std::nullopt;
}

/// A console gives other characters than ASCII only as UTF-16. Ctrl-Z ends its input.
std::size_t read_console(HANDLE console, std::span<char> buffer) {
  std::wstring wide(buffer.size() / kMostBytesPerUnit, L'\0');
  DWORD count = 0;
  if (!ReadConsoleW(console, wide.data(), wide.size(), &count, nullptr))
    fail(ErrorKind::Io, "cannot read standard input");
  wide.resize(count);
  return wide.starts_with(L'\x1A') ? 0 : utf8_of(wide).copy(buffer.data(), buffer.size());
}

}  // namespace

void prepare_console() {
  for (std::FILE* stream : {stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  // The code page belongs to the console, which outlives this program.
  static const UINT kEarlier = GetConsoleOutputCP();
  if (SetConsoleOutputCP(CP_UTF8)) {
    std::atexit([] {
      std::fflush(stdout);
      SetConsoleOutputCP(kEarlier);
    });
  }
}

void convert_arguments_to_utf8(int& argc, char**& argv) {
  static std::vector<std::string> words;
  static std::vector<char*> pointers;
  wchar_t** const wide = CommandLineToArgvW(GetCommandLineW(), &argc);
  if (wide == nullptr) throw std::bad_alloc();
  for (const wchar_t* word : std::span(wide, argc)) words.push_back(utf8_of(word));
  LocalFree(wide);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  argv = pointers.data();
}

bool is_input_a_terminal() { return console_mode(STD_INPUT_HANDLE).has_value(); }

bool is_output_a_terminal() { return console_mode(STD_OUTPUT_HANDLE).has_value(); }

bool can_draw_on_errors() {
  const std::optional<DWORD> mode = console_mode(STD_ERROR_HANDLE);
  return mode &&
         SetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), *mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

std::optional<int> terminal_width() {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &screen)) return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

bool wait_for_input(int milliseconds) {
  // The read itself waits without limit.
  if (milliseconds < 0) return true;
  // A console cannot say whether a whole line is ready, and a person types slowly.
  if (console_mode(STD_INPUT_HANDLE)) return false;
  // Peeking fails for a file and for a pipe that has ended, where a read does not wait.
  const auto is_ready = [] {
    DWORD bytes = 0;
    return !PeekNamedPipe(GetStdHandle(STD_INPUT_HANDLE), nullptr, 0, nullptr, &bytes, nullptr) ||
           bytes > 0;
  };
  if (is_ready()) return true;
  Sleep(milliseconds);
  return is_ready();
}

std::optional<std::size_t> read_input(std::span<char> buffer) {
  HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  if (console_mode(STD_INPUT_HANDLE)) return read_console(input, buffer);
  DWORD count = 0;
  if (!ReadFile(input, buffer.data(), buffer.size(), &count, nullptr)) {
    if (GetLastError() == ERROR_BROKEN_PIPE) return 0;
    fail(ErrorKind::Io, "cannot read standard input");
  }
  return count;
}

}  // namespace wick::cli
