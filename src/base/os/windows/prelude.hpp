// On Windows, the compiler includes this at the head of every file.
#pragma once

// libc++ converts between a path and a std::string in the system's legacy code page, which a DLL
// cannot change. Wick's strings are UTF-8, so its two conversions are replaced with those of
// wide_text.cpp.
#define __char_to_wide wick_utf8_to_wide
#define __wide_to_char wick_wide_to_utf8

// MinGW has this function under another name, and does not declare it.
extern "C" double lgamma_r(double x, int* sign) __asm__("__lgamma_r");
