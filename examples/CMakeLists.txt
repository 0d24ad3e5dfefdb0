# A project of its own, which uses an installed Wick, or builds the one at the URL WICK_GIT.
cmake_minimum_required(VERSION 3.22)
project(wick_examples LANGUAGES C CXX)

if(WICK_GIT)
  include(FetchContent)
  FetchContent_Declare(wick GIT_REPOSITORY ${WICK_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(wick)
else()
  find_package(wick REQUIRED)
endif()

add_executable(tour tour.cpp)
target_link_libraries(tour PRIVATE wick::wick)

add_executable(xor xor.c)
set_target_properties(xor PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(xor PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(xor PRIVATE wick::wick)
