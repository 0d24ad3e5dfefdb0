cmake_minimum_required(VERSION 3.22)

file(STRINGS include/wick/version.h version_lines REGEX "#define WICK_VERSION_[A-Z]+ ")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts "." version)
project(wick VERSION ${version} DESCRIPTION "A small, fast tensor and autograd engine" LANGUAGES CXX)

option(WICK_BUILD_TESTS "Add the tests, which the default target leaves out" OFF)
option(WICK_BUILD_BENCH "Add the benchmark, which the default target leaves out" OFF)
option(WICK_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/Settings.cmake)

add_subdirectory(src)
add_subdirectory(cli)
if(WICK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
endif()
if(WICK_BUILD_BENCH)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
include(cmake/Install.cmake)
